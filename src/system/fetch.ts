// HTTP requests that may be redirected or go through the machine's proxy, with its certificate authorities.
import type Undici from "undici";
import type { Dispatcher, RequestInit, Response } from "undici";
import { unlessThrown } from "../lib/unless-thrown.ts";
import { Problem } from "../model/problem.ts";
import { tlsOptions } from "./certificates.ts";
import { findProxy, isLoopback, type ProxyEnv } from "./proxy.ts";

const UNTRUSTED = /^(?:UNABLE_TO_(?:GET_ISSUER|VERIFY_LEAF)|SELF_SIGNED_CERT|DEPTH_ZERO_SELF_SIGNED|CERT_UNTRUSTED)/;
const PROXY_REFUSAL = /^Proxy (?:response|Authentication Required) \((40[357])\)/;

/** Throws a `Problem` where a retry cannot help, and otherwise an `Error` that says what went wrong. */
export type Fetch = (url: string, init?: RequestInit) => Promise<Response>;

interface FetchOptions {
  /** A server on this machine is reached without the proxy, whatever `no_proxy` says. */
  directToLoopback?: boolean;
  /** Ends every connection, also one that is still being made, which a request's own signal leaves open. */
  signal?: AbortSignal;
}

export function createFetch(env: ProxyEnv, { directToLoopback = false, signal }: FetchOptions = {}): Fetch {
  const proxyOf = (url: URL) => (directToLoopback && isLoopback(url) ? undefined : findProxy(url, env));
  const tlsFor = (url: URL) => ({ signal, ...tlsOptions(url, env) });

  /** Asked for each host, so also for the one that a redirect leads to. */
  function connectTo({ Pool, ProxyAgent }: typeof Undici, origin: string | URL): Dispatcher {
    const url = new URL(origin);
    const named = proxyOf(url);
    if (!named) return new Pool(url, { connect: tlsFor(url) });
    const proxy = parseProxy(named, url);
    const login = (proxy.username || proxy.password) && `${decode(proxy.username)}:${decode(proxy.password)}`;
    return new ProxyAgent({
      uri: proxy.origin,
      token: login ? `Basic ${Buffer.from(login).toString("base64")}` : undefined,
      // Most proxies allow tunnels only to port 443, so plain HTTP is forwarded instead.
      proxyTunnel: false,
      proxyTls: tlsFor(proxy),
      requestTls: tlsFor(url),
    });
  }

  let dispatcher: Dispatcher | undefined;
  return async (url, init) => {
    // It is slow to load, and most runs do without it.
    const undici = (await import("undici")).default;
    dispatcher ??= new undici.Agent({ factory: (origin) => connectTo(undici, origin) });
    return undici.fetch(url, { ...init, dispatcher }).catch((error: unknown) => {
      throw explainNetworkFailure(error, new URL(url), proxyOf(new URL(url)));
    });
  };
}

const decode = (text: string) => unlessThrown(() => decodeURIComponent(text)) ?? text;

/** The value is never quoted, since it may hold a password. */
function parseProxy(proxy: string, { protocol }: URL): URL {
  if (/^https?:/i.test(proxy) && URL.canParse(proxy)) return new URL(proxy);
  throw new Problem({
    what: `The variable ${protocol.slice(0, -1)}_proxy is not the URL of an HTTP proxy.`,
    fix: "Write it like http://proxy.example.com:3128, with any user and password percent-encoded.",
  });
}

export function explainNetworkFailure(error: unknown, { host }: URL, proxy?: string): Error {
  let cause = error instanceof Error ? error : new Error(String(error));
  while (cause.cause instanceof Error) cause = cause.cause;
  if (cause instanceof Problem) return cause;
  const { code = "" } = cause as NodeJS.ErrnoException;
  const message = cause.message || code;
  const proxyHost = proxy && unlessThrown(() => new URL(proxy).host);
  const through = proxyHost ? `, through the proxy ${proxyHost}` : "";
  if (UNTRUSTED.test(code)) {
    return new Problem({
      what: `The certificate of ${host}${through} is from an authority that this machine does not trust: ${message}.`,
      fix: "Add that authority to the machine's certificates, or set NODE_EXTRA_CA_CERTS to its PEM file.",
    });
  }
  const refusal = PROXY_REFUSAL.exec(message)?.[1];
  if (!refusal) return new Error(`${message}${through}`);
  return new Problem({
    what: `The proxy${proxyHost ? ` ${proxyHost}` : ""} refuses requests for ${host} (${refusal}).`,
    fix:
      refusal === "407"
        ? "Put its user and password into the proxy's variable, as in http://USER:PASSWORD@proxy.example.com:3128."
        : "Have the proxy allow that host, or add the host to no_proxy.",
  });
}
