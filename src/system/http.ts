// Requests to GitHub's API and to a git server. Every run makes them, so the usual ones go through Node's own client,
// which is ready in a fraction of the time that `fetch` takes to load.
import type { Agent, IncomingMessage } from "node:http";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { memoize } from "../lib/memoize.ts";
import { tlsOptions } from "./certificates.ts";
import { createFetch, explainNetworkFailure } from "./fetch.ts";
import { findProxy, type ProxyEnv } from "./proxy.ts";

export interface WebRequest {
  method?: string;
  headers?: Record<string, string>;
  body?: string | Buffer;
  signal?: AbortSignal;
  redirect?: "manual";
}

export interface WebReply {
  status: number;
  /** By their names in lower case. */
  headers: ReadonlyMap<string, string>;
  /** With the status 200, it must be read to its end or be discarded. Any other has arrived whole. */
  body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
  discard(): void;
}

/** Throws a `Problem` where a retry cannot help, and otherwise an `Error` that says what went wrong. */
export type SendRequest = (url: string, request: WebRequest) => Promise<WebReply>;

export interface WebClientOptions {
  /** Told when a request has left this process, unless it goes through a proxy. */
  onSent?: () => void;
  /** For a connection with its TLS handshake, and for a silence afterwards. By default those of `fetch`. */
  timeouts?: { connectMs: number; silenceMs: number };
}

const TIMEOUTS = { connectMs: 10_000, silenceMs: 300_000 };
/** Less than any server keeps an idle connection, so that none is closed just as it is used again. */
const KEEP_ALIVE_MS = 4000;
const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 20;

export function createWebClient(env: ProxyEnv, { onSent, timeouts = TIMEOUTS }: WebClientOptions = {}): SendRequest {
  const fetch = createFetch(env);
  const agents = new Map<string, Agent>();

  function sendDirectly(url: URL, { method, headers, body, signal }: WebRequest): Promise<IncomingMessage> {
    const isTls = url.protocol === "https:";
    // An `import` of node:http would load Node's own `fetch` too.
    const http = isTls ? process.getBuiltinModule("node:https") : process.getBuiltinModule("node:http");
    const open = () => new http.Agent({ keepAlive: true, timeout: KEEP_ALIVE_MS, ...tlsOptions(url, env) });
    // Node leaves out the length of a DELETE's body.
    const length = body ? { "content-length": Buffer.byteLength(body) } : {};
    const options = {
      method,
      signal,
      headers: { "accept-encoding": "gzip", ...length, ...headers },
      agent: memoize(agents, url.protocol, open),
      timeout: timeouts.silenceMs,
    };
    return new Promise((resolve, reject) => {
      const request = http.request(url, options, resolve);
      const giveUp = () => request.destroy(new Error("the connection timed out"));
      request.on("socket", (socket) => {
        if (request.reusedSocket) return;
        const timer = setTimeout(giveUp, timeouts.connectMs);
        for (const event of [isTls ? "secureConnect" : "connect", "close"])
          socket.once(event, () => clearTimeout(timer));
      });
      request.on("timeout", giveUp).on("error", reject).end(body, onSent);
    });
  }

  async function sendOnce(url: URL, request: WebRequest): Promise<WebReply> {
    if (!findProxy(url, env)) {
      return sendDirectly(url, request).then(toReply, (error: unknown) => {
        throw explainNetworkFailure(error, url);
      });
    }
    const { status, headers, body } = await fetch(url.href, { ...request, redirect: "manual" });
    const discard = () => void body?.cancel().catch(() => undefined);
    return { status, headers: new Map(headers), body: (body ?? []) as WebReply["body"], discard };
  }

  async function send(url: URL, request: WebRequest, redirects: number): Promise<WebReply> {
    const reply = await bufferUnlessOk(await sendOnce(url, request));
    const location = reply.headers.get("location");
    if (!REDIRECTS.includes(reply.status) || location === undefined || request.redirect === "manual") return reply;
    if (redirects === MAX_REDIRECTS) throw new Error("it was redirected too often");
    const next = new URL(location, url);
    return send(next, redirected(request, reply.status, next.origin === url.origin), redirects + 1);
  }

  return async (address, request) => send(new URL(address), request, 0);
}

/** The rules of `fetch`: a login stays with its server, and some redirects lead to a page that is only to be read. */
function redirected(request: WebRequest, status: number, isSameOrigin: boolean): WebRequest {
  const becomesRead = status === 303 || (status < 303 && request.method === "POST");
  const headers = Object.entries(request.headers ?? {}).filter(
    ([name]) => (isSameOrigin || !/^authorization$/i.test(name)) && !(becomesRead && /^content-/i.test(name)),
  );
  return { ...request, headers: Object.fromEntries(headers), ...(becomesRead && { method: "GET", body: undefined }) };
}

function toReply(response: IncomingMessage): WebReply {
  const { statusCode: status = 0 } = response;
  const headers = new Map(Object.entries(response.headers).map(([name, value]) => [name, String(value)]));
  const isZipped = headers.get("content-encoding") === "gzip" && status !== 204 && status !== 304;
  // Whoever reads the body gets the error.
  const body: Readable = isZipped ? pipeline(response, createGunzip(), () => undefined) : response;
  return { status, headers, body, discard: () => void body.destroy() };
}

/** A body that nobody reads would hold its connection, and keep Node alive. */
async function bufferUnlessOk(reply: WebReply): Promise<WebReply> {
  return reply.status === 200 ? reply : { ...reply, body: [await readBytes(reply)] };
}

async function readBytes({ body }: WebReply): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  try {
    for await (const chunk of body) chunks.push(chunk);
  } catch (error) {
    throw new Error(`the reply was cut short (${(error as Error).message})`, { cause: error });
  }
  return Buffer.concat(chunks);
}

export async function readReplyText(reply: WebReply): Promise<string> {
  return (await readBytes(reply)).toString().replace(/^\uFEFF/, "");
}
