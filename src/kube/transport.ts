import http from "node:http";
import https from "node:https";
import { isIP } from "node:net";
import { checkServerIdentity, createSecureContext, type PeerCertificate } from "node:tls";
import { gunzipSync } from "node:zlib";
import type { Env } from "../model/shell.ts";
import { trustedCertificates } from "../system/certificates.ts";
import { findProxy, isLoopback } from "../system/proxy.ts";

/** Longer than the API server's own one-minute timeout, so that its error is the one reported. */
const IDLE_TIMEOUT_MS = 75_000;

export interface TlsOptions {
  ca?: string | string[];
  cert?: string;
  key?: string;
  servername?: string;
  insecure?: boolean;
}

export interface HttpRequest {
  method: string;
  path: string;
  headers?: http.OutgoingHttpHeaders;
  body?: string;
  signal?: AbortSignal;
}

export interface HttpResponse {
  status: number;
  headers: http.IncomingHttpHeaders;
  text: string;
}

/** Connections to one server, kept alive. */
export interface HttpTransport {
  send(message: HttpRequest): Promise<HttpResponse>;
  close(): void;
}

export async function openHttpTransport(server: URL, tls: TlsOptions, proxy?: string): Promise<HttpTransport> {
  const protocol = server.protocol === "https:" ? https : http;
  const agent = proxy
    ? new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, { keepAlive: true })
    : new protocol.Agent({ keepAlive: true });
  const host = server.hostname.replace(/^\[|\]$/g, "");
  const options = {
    agent,
    host,
    port: server.port,
    protocol: server.protocol,
    timeout: IDLE_TIMEOUT_MS,
    // Made once: otherwise every connection parses the certificates again.
    // As in Go, a trusted certificate need not be a root.
    secureContext: createSecureContext({ ca: tls.ca, cert: tls.cert, key: tls.key, allowPartialTrustChain: true }),
    // Through a proxy, an IP address would be checked as "localhost".
    checkServerIdentity: (_: string, cert: PeerCertificate) => checkServerIdentity(tls.servername || host, cert),
    rejectUnauthorized: !tls.insecure,
    ...(tls.servername && !isIP(tls.servername) && { servername: tls.servername }),
  };

  const send = ({ body, ...message }: HttpRequest): Promise<HttpResponse> =>
    new Promise((resolve, reject) => {
      const request = protocol.request({ ...options, ...message }, (response) => {
        readResponse(response).then(resolve, reject);
      });
      request.on("timeout", () => request.destroy(new Error("i/o timeout")));
      request.on("error", (error: NodeJS.ErrnoException) => {
        // The server closed an idle connection just as it was reused.
        if (request.reusedSocket && error.code === "ECONNRESET") resolve(send({ body, ...message }));
        else reject(error);
      });
      request.end(body);
    });
  return { send, close: () => agent.destroy() };
}

async function readResponse(response: http.IncomingMessage): Promise<HttpResponse> {
  const chunks: Buffer[] = [];
  await new Promise((resolve, reject) => {
    response.on("data", (chunk: Buffer) => chunks.push(chunk));
    response.on("end", resolve).on("error", reject);
  });
  const { statusCode: status = 0, headers } = response;
  const bytes = Buffer.concat(chunks);
  return { status, headers, text: (headers["content-encoding"] === "gzip" ? gunzipSync(bytes) : bytes).toString() };
}

/** The proxy that `env` names for a URL, by the rules of Go programs such as kubectl. */
export function proxyFor(url: URL, env: Readonly<Env>): string | undefined {
  if (isLoopback(url)) return undefined;
  const upperFirst = (name: string): [string, string | undefined] => [name, env[name.toUpperCase()] || env[name]];
  return findProxy(url, Object.fromEntries(["http_proxy", "https_proxy", "no_proxy"].map(upperFirst)));
}

/** The machine's authorities, which Go programs trust where they are given none. */
export function authoritiesFor({ protocol }: URL, env: Readonly<Env>): string[] | undefined {
  return protocol === "https:" ? trustedCertificates(env) : undefined;
}
