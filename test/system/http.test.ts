import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { createWebClient, readReplyText } from "../../src/system/http.ts";

const NEVER_MS = 3_600_000;

async function listen(server) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return { host: `127.0.0.1:${server.address().port}`, sockets };
}

/** `/STATUS?to=URL` redirects. Without `answer`, any other path is answered with an empty page. */
async function serve(answer = (response) => response.end()) {
  const seen = [];
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
    seen.push({ method: request.method, body: await text(request), login: request.headers.authorization });
    if (!searchParams.has("to")) return answer(response);
    response.writeHead(Number(pathname.slice(1)), { location: searchParams.get("to") }).end("Moved");
  });
  const { host, sockets } = await listen(server);
  return { url: `http://${host}`, seen, sockets };
}

const WRITE = { method: "POST", body: "ü", headers: { authorization: "Bearer secret" } };

test("requests share a connection, and each method's body arrives", async () => {
  const { url, seen, sockets } = await serve();
  const send = createWebClient({});
  for (const method of ["POST", "DELETE", "PATCH"]) await readReplyText(await send(url, { ...WRITE, method }));
  expect(seen.map(({ body }) => body)).toEqual(["ü", "ü", "ü"]);
  expect(sockets).toHaveLength(1);
});

test.each([
  [301, "POST", "GET", ""],
  [302, "PATCH", "PATCH", "ü"],
  [303, "PUT", "GET", ""],
  [307, "POST", "POST", "ü"],
  [308, "POST", "POST", "ü"],
])("after a %i, a %s goes on as a %s, and is not repeated", async (status, first, method, body) => {
  const { url, seen } = await serve();
  expect(await createWebClient({})(`${url}/${status}?to=/new`, { ...WRITE, method: first })).toMatchObject({
    status: 200,
  });
  expect(seen.slice(1)).toEqual([{ method, body, login: "Bearer secret" }]);
});

test("a redirect takes the login to no other server, and that server's proxy is used", async () => {
  const [first, other, proxy] = await Promise.all([serve(), serve(), serve()]);
  const address = `${first.url}/307?to=${other.url}`;
  await createWebClient({})(address, WRITE);
  await createWebClient({ http_proxy: proxy.url, no_proxy: new URL(first.url).host })(address, WRITE);
  for (const { seen } of [other, proxy]) expect(seen).toEqual([{ method: "POST", body: "ü", login: undefined }]);
});

test("a redirect is not followed when that is asked, nor for ever", async () => {
  const { url } = await serve((response) => response.writeHead(307, { location: "/" }).end());
  const send = createWebClient({});
  expect(await send(url, { redirect: "manual" })).toMatchObject({ status: 307 });
  await expect(send(url, {})).rejects.toThrow("redirected too often");
});

test("a compressed reply is unpacked, and one that is cut short is an error", async () => {
  const zipped = gzipSync("whole");
  const read = async (answer) => readReplyText(await createWebClient({})((await serve(answer)).url, {}));
  const sendZipped = (bytes) => (response) => response.setHeader("content-encoding", "gzip").end(bytes);
  expect(await read(sendZipped(zipped))).toBe("whole");
  await expect(read(sendZipped(zipped.subarray(0, 12)))).rejects.toThrow("cut short");
  await expect(read((response) => response.write("half", () => response.destroy()))).rejects.toThrow("cut short");
});

test("it gives up on a handshake that never ends", async () => {
  const { host } = await listen(createTcpServer());
  const send = createWebClient({}, { timeouts: { connectMs: 20, silenceMs: NEVER_MS } });
  await expect(send(`https://${host}`, {})).rejects.toThrow("timed out");
});

test.each([
  ["before", () => undefined],
  ["within", (response) => response.write("half")],
])("it gives up on a server that falls silent %s its reply", async (_, answer) => {
  const { url } = await serve(answer);
  const send = createWebClient({}, { timeouts: { connectMs: NEVER_MS, silenceMs: 200 } });
  await expect(send(url, {}).then(readReplyText)).rejects.toThrow(/timed out|cut short/);
});
