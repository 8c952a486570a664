import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import { canonical } from "../lib/digest.ts";
import type { Outcome } from "../model/diagnostic.ts";
import type { AttemptContext } from "../model/engine.ts";
import { systemClock } from "../system/clock.ts";
import { loadKubeCredentials, type KubeAccess, type KubeCredentials } from "./credentials.ts";
import { catchAsOutcome, ignoreNotFound, KubeError } from "./errors.ts";
import { itemsAt, textAt, type JsonMap } from "./json.ts";
import { kubeconfigProblem, proxyOfCluster, readDataOrFile, readKubeconfig, type Kubeconfig } from "./kubeconfig.ts";
import { authoritiesFor, openHttpTransport, type HttpResponse, type HttpTransport } from "./transport.ts";

export const MAX_CONCURRENT_REQUESTS = 16;
/** How many times a request is sent while the server answers with `Retry-After`. */
const MAX_THROTTLED_TRIES = 8;
const RENEW_BEFORE_MS = 10_000;

export interface KubeRequestOptions {
  query?: Record<string, string | undefined>;
  body?: unknown;
  type?: string;
  /** A write is not cancelled when the attempt is aborted, because its result must be known. */
  mutates?: boolean;
  /** Cancels it in place of the attempt's signal. */
  signal?: AbortSignal;
  /** The answer is text, as a log is. */
  raw?: boolean;
}

export interface KubeClient {
  /** The namespace of the kubeconfig's current context. */
  namespace: string;
  signal: AbortSignal;
  /** Throws a `KubeError` unless the response is 2xx. */
  call<T = JsonMap>(method: string, path: string, call?: KubeRequestOptions): Promise<T>;
  /** Undefined on a 404. */
  get<T = JsonMap>(path: string, query?: KubeRequestOptions["query"]): Promise<T | undefined>;
  /** The server's `Warning` headers, such as for a deprecated API version. */
  warnings: Set<string>;
}

/** Connects to the cluster of the attempt's `KUBECONFIG`, and disconnects when `act` ends. */
export function withKubeClient<T>(
  attempt: AttemptContext,
  access: KubeAccess,
  act: (client: KubeClient) => Promise<T>,
): Promise<Outcome<T>> {
  return catchAsOutcome(async () => {
    const connection = new KubeConnection(await readKubeconfig(attempt.env), attempt, access);
    try {
      return await act(connection);
    } finally {
      connection.close();
    }
  }, access.secrets);
}

/** The same connection, for reads that must complete even after the attempt is aborted. */
export function ignoringAbort(client: KubeClient): KubeClient {
  return withOptions(client, { mutates: true });
}

/** The same connection, for reads that have a deadline of their own. */
export function withSignal(client: KubeClient, signal: AbortSignal): KubeClient {
  return withOptions(client, { signal });
}

function withOptions(client: KubeClient, fixed: KubeRequestOptions): KubeClient {
  const call: KubeClient["call"] = (method, path, options) => client.call(method, path, { ...options, ...fixed });
  const get = <T>(path: string, query?: KubeRequestOptions["query"]) =>
    call<T>("GET", path, { query }).catch(ignoreNotFound);
  return { namespace: client.namespace, signal: client.signal, warnings: client.warnings, call, get };
}

interface KubeSession extends KubeCredentials {
  transport: HttpTransport;
}

class KubeConnection implements KubeClient {
  readonly namespace: string;
  readonly signal: AbortSignal;
  readonly warnings = new Set<string>();
  readonly #config: Kubeconfig;
  readonly #attempt: AttemptContext;
  readonly #access: KubeAccess;
  readonly #limit = pLimit(MAX_CONCURRENT_REQUESTS);
  readonly #opened: HttpTransport[] = [];
  #session?: Promise<KubeSession>;
  #closed = false;

  constructor(config: Kubeconfig, attempt: AttemptContext, access: KubeAccess) {
    this.namespace = config.namespace;
    this.signal = attempt.signal;
    this.#config = config;
    this.#attempt = attempt;
    this.#access = access;
    setMaxListeners(MAX_CONCURRENT_REQUESTS * 4, attempt.signal);
  }

  async call<T>(method: string, path: string, call: KubeRequestOptions = {}): Promise<T> {
    const { status, headers, text } = await this.#limit(() => this.#sendWithRetries(method, path, call));
    for (const [, warning = ""] of headers.warning?.matchAll(/299 - "((?:[^"\\]|\\.)*)"/g) ?? []) {
      this.warnings.add(warning.replace(/\\(.)/g, "$1"));
    }
    if (call.raw && status < 300) return text as T;
    let body: unknown;
    try {
      body = JSON.parse(text);
    } catch {
      const excerpt = text.trim().slice(0, 200);
      throw new KubeError(
        status,
        `${this.#config.server.origin} answered ${status} with a body that is not JSON: ${excerpt}`,
      );
    }
    if (status < 300) return body as T;
    const message = textAt(body, "message") ?? `The API server answered ${status}.`;
    throw new KubeError(status, message, itemsAt(body, "details.causes"));
  }

  get<T>(path: string, query?: KubeRequestOptions["query"]): Promise<T | undefined> {
    return this.call<T>("GET", path, { query }).catch(ignoreNotFound);
  }

  close(): void {
    this.#closed = true;
    for (const transport of this.#opened) transport.close();
  }

  /** Renews expired or rejected credentials, and honours `Retry-After`. */
  async #sendWithRetries(method: string, path: string, call: KubeRequestOptions): Promise<HttpResponse> {
    for (let tries = 1; ; tries++) {
      let session = (this.#session ??= this.#logIn());
      if (((await session).expires ?? Infinity) < Date.now() + RENEW_BEFORE_MS) session = this.#renew(session);
      const response = await this.#send(await session, method, path, call);
      const seconds = Number(response.headers["retry-after"]);
      if (response.status === 401 && tries === 1) await this.#renew(session);
      else if (response.status >= 429 && seconds >= 0 && tries < MAX_THROTTLED_TRIES && !this.signal.aborted) {
        await systemClock.sleep(Math.min(seconds, 10) * 1000, this.signal);
      } else return response;
    }
  }

  #renew(stale: Promise<KubeSession>): Promise<KubeSession> {
    if (!this.#session || this.#session === stale) this.#session = this.#logIn();
    return this.#session;
  }

  async #logIn(): Promise<KubeSession> {
    const { server, cluster } = this.#config;
    const credentials = await loadKubeCredentials(this.#config, this.#attempt, this.#access);
    const env = { ...this.#access.shell.env, ...this.#attempt.env };
    const tls = {
      cert: credentials.cert,
      key: credentials.key,
      ca: (await readDataOrFile(cluster, "certificate-authority")) ?? authoritiesFor(server, env),
      servername: textAt(cluster.values, "tls-server-name"),
      insecure: cluster.values["insecure-skip-tls-verify"] === true,
    };
    const proxy = proxyOfCluster(this.#config, env);
    if (proxy && !/^https?:/.test(proxy))
      throw kubeconfigProblem("The proxy is not an HTTP proxy.", "Use one that is.");
    const transport = await openHttpTransport(server, tls, proxy).catch((error: unknown) => {
      throw kubeconfigProblem(`The kubeconfig's certificates cannot be used: ${(error as Error).message}.`);
    });
    this.#opened.push(transport);
    // Like kubectl, never send credentials over plain HTTP.
    return { ...credentials, ...(server.protocol === "http:" && { headers: {} }), transport };
  }

  async #send(
    { transport, headers }: KubeSession,
    method: string,
    path: string,
    call: KubeRequestOptions,
  ): Promise<HttpResponse> {
    if (this.#closed) throw new KubeError(0, "The connection is closed.");
    const { server } = this.#config;
    const given = Object.entries(call.query ?? {}).filter((entry): entry is [string, string] => entry[1] !== undefined);
    const query = new URLSearchParams(given).toString();
    const body = call.body === undefined ? undefined : toYamlSafeJson(call.body);
    try {
      return await transport.send({
        method,
        path: server.pathname.replace(/\/$/, "") + path + (query && `?${query}`),
        headers: {
          ...headers,
          accept: call.raw ? "application/json, */*" : "application/json",
          "accept-encoding": "gzip",
          "user-agent": "slipway",
          ...(body && { "content-type": call.type ?? "application/json", "content-length": Buffer.byteLength(body) }),
        },
        body,
        signal: call.mutates ? undefined : (call.signal ?? this.signal),
      });
    } catch (error) {
      const { message, code } = error as NodeJS.ErrnoException;
      throw new KubeError(0, `Cannot reach the cluster at ${server.origin}: ${message || code}`);
    }
  }
}

/** The server parses an apply's body as YAML, which rejects or folds some characters that JSON leaves unescaped. */
function toYamlSafeJson(data: unknown): string {
  const escape = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return canonical(data).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, escape);
}
