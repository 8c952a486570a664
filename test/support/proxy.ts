// A network in which a proxy is the only way to a server, whose certificate is from a private authority.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { createServer as createTcpServer, type AddressInfo, type Server } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { tempDir } from "./temp.ts";

let authority: Promise<{ ca: string; cert: Buffer; key: Buffer }> | undefined;

async function makeCertificate() {
  const dir = await tempDir();
  const args = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out ca.pem";
  const names = ["-subj", "/CN=Private CA", "-addext", "subjectAltName=IP:127.0.0.1"];
  execFileSync("openssl", [...args.split(" "), ...names], { cwd: dir, stdio: "pipe" });
  const ca = join(dir, "ca.pem");
  return { ca, cert: readFileSync(ca), key: readFileSync(join(dir, "key.pem")) };
}

async function listen(server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  server.on("connection", (socket) => socket.on("error", () => {}).unref());
  onTestFinished(() => void server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/**
 * Puts the HTTP server at `target` behind a proxy, under the new address `origin`. Dialled directly, that address
 * hangs up. Like Squid by default, the proxy forwards plain HTTP and tunnels only TLS. `login` is `user:password`.
 */
export async function behindProxy(target: string, { tls = true, login = "" } = {}) {
  const { ca, cert, key } = await (authority ??= makeCertificate());
  const seen = { direct: 0, proxied: 0 };
  const host = await listen(createTcpServer((socket) => void (seen.direct++, socket.destroy())));

  function forward(incoming: IncomingMessage, response: ServerResponse): void {
    const { pathname, search } = new URL(incoming.url, target);
    const onward = request(target + pathname + search, { method: incoming.method, headers: incoming.headers });
    onward.on("response", (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
    incoming.pipe(onward.on("error", () => response.destroy()));
  }

  function refusal({ headers }: IncomingMessage, isAllowed: boolean): number | undefined {
    if (login && headers["proxy-authorization"] !== `Basic ${btoa(login)}`) return 407;
    if (!isAllowed) return 403;
    seen.proxied++;
    return undefined;
  }

  const secure = createTlsServer({ cert, key }, forward);
  const proxy = createServer((incoming, response) => {
    const status = refusal(incoming, !tls && incoming.url.startsWith(`http://${host}/`));
    if (status) response.writeHead(status, { "proxy-authenticate": "Basic" }).end();
    else forward(incoming, response);
  }).on("connect", (incoming, socket) => {
    const status = refusal(incoming, tls && incoming.url === host);
    if (status)
      return void socket.end(`HTTP/1.1 ${status} Refused\r\nProxy-Authenticate: Basic\r\nConnection: close\r\n\r\n`);
    socket.write("HTTP/1.1 200 Connection established\r\n\r\n");
    secure.emit("connection", socket);
  });
  const address = await listen(proxy);
  const userinfo = login && `${login.split(":").map(encodeURIComponent).join(":")}@`;
  return { origin: `${tls ? "https" : "http"}://${host}`, proxy: `http://${userinfo}${address}`, address, ca, seen };
}
