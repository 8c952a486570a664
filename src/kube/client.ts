import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import { canonical } from "../lib/digest.ts";
import type { Outcome } from "../model/diagnostic.ts";
import type { AttemptContext } from "../model/engine.ts";
import { systemClock } from "../system/clock.ts";
import { credentialsOf, type Access, type Credentials } from "./credentials.ts";
import { KubeError, outcomeOf } from "./failure.ts";
import { badKubeconfig, contentOf, readKubeconfig, type Kubeconfig } from "./kubeconfig.ts";
import { itemsAt, textAt, type Json } from "./object.ts";
import { openTransport, proxyFor, type Answer, type Transport } from "./transport.ts";

export const CONCURRENCY = 16;
/** How often a server that says "wait, then ask again" is obeyed. */
const PATIENCE = 8;
const RENEW_BEFORE_MS = 10_000;

export interface Call {
  query?: Record<string, string | undefined>;
  body?: unknown;
  type?: string;
  /** It changes something, so it is not cut off when the try is aborted: its result must be known. */
  mutates?: boolean;
}

export interface Client {
  /** The context's namespace. */
  namespace: string;
  signal: AbortSignal;
  /** Throws a `KubeError` unless the answer is 2xx. */
  call<T = Json>(method: string, path: string, call?: Call): Promise<T>;
  /** Nothing when there is no such thing. */
  get<T = Json>(path: string, query?: Call["query"]): Promise<T | undefined>;
  /** What the server warned of, such as a deprecated version. */
  warnings: Set<string>;
}

/** Connects to the cluster that `KUBECONFIG` in `bounds.env` leads to, for as long as `act` runs. */
export function withClient<T>(
  attempt: AttemptContext,
  access: Access,
  act: (client: Client) => Promise<T>,
): Promise<Outcome<T>> {
  return outcomeOf(async () => {
    const connection = new Connection(await readKubeconfig(attempt.env), attempt, access);
    try {
      return await act(connection);
    } finally {
      connection.close();
    }
  }, access.secrets);
}

/** The uid of kube-system, which tells one cluster from another. */
export async function identityOf(client: Client): Promise<string> {
  const uid = textAt(await client.get("/api/v1/namespaces/kube-system"), "metadata.uid");
  if (uid) return uid;
  throw new KubeError(503, "The cluster has no namespace kube-system yet, or the server is no Kubernetes API server.");
}

/** The same connection, for reads that must be answered even when the try has been aborted. */
export function unhurried(client: Client): Client {
  const call: Client["call"] = (method, path, options) => client.call(method, path, { ...options, mutates: true });
  const get = <T>(path: string, query?: Call["query"]) => call<T>("GET", path, { query }).catch(unlessMissing);
  return { namespace: client.namespace, signal: client.signal, warnings: client.warnings, call, get };
}

function unlessMissing(error: unknown): undefined {
  if (error instanceof KubeError && error.status === 404) return undefined;
  throw error;
}

interface Session extends Credentials {
  transport: Transport;
}

class Connection implements Client {
  readonly namespace: string;
  readonly signal: AbortSignal;
  readonly warnings = new Set<string>();
  readonly #config: Kubeconfig;
  readonly #bounds: AttemptContext;
  readonly #access: Access;
  readonly #limit = pLimit(CONCURRENCY);
  readonly #opened: Transport[] = [];
  #session?: Promise<Session>;
  #closed = false;

  constructor(config: Kubeconfig, attempt: AttemptContext, access: Access) {
    this.namespace = config.namespace;
    this.signal = attempt.signal;
    this.#config = config;
    this.#bounds = attempt;
    this.#access = access;
    setMaxListeners(CONCURRENCY * 4, attempt.signal);
  }

  async call<T>(method: string, path: string, call: Call = {}): Promise<T> {
    const { status, headers, text } = await this.#limit(() => this.#persist(method, path, call));
    for (const [, warning = ""] of headers.warning?.matchAll(/299 - "((?:[^"\\]|\\.)*)"/g) ?? []) {
      this.warnings.add(warning.replace(/\\(.)/g, "$1"));
    }
    let body: unknown;
    try {
      body = JSON.parse(text);
    } catch {
      const words = text.trim().slice(0, 200);
      throw new KubeError(status, `${this.#config.server.origin} answered ${status}, and not in JSON: ${words}`);
    }
    if (status < 300) return body as T;
    const message = textAt(body, "message") ?? `The API server answered ${status}.`;
    throw new KubeError(status, message, itemsAt(body, "details.causes"));
  }

  get<T>(path: string, query?: Call["query"]): Promise<T | undefined> {
    return this.call<T>("GET", path, { query }).catch(unlessMissing);
  }

  close(): void {
    this.#closed = true;
    for (const transport of this.#opened) transport.close();
  }

  /** Renews credentials that have run out, and waits when the server asks for that. */
  async #persist(method: string, path: string, call: Call): Promise<Answer> {
    for (let tries = 1; ; tries++) {
      let used = (this.#session ??= this.#logIn());
      if (((await used).expires ?? Infinity) < Date.now() + RENEW_BEFORE_MS) used = this.#renew(used);
      const answer = await this.#send(await used, method, path, call);
      const seconds = Number(answer.headers["retry-after"]);
      if (answer.status === 401 && tries === 1) await this.#renew(used);
      else if (answer.status >= 429 && seconds >= 0 && tries < PATIENCE && !this.signal.aborted) {
        await systemClock.sleep(Math.min(seconds, 10) * 1000, this.signal);
      } else return answer;
    }
  }

  #renew(stale: Promise<Session>): Promise<Session> {
    if (!this.#session || this.#session === stale) this.#session = this.#logIn();
    return this.#session;
  }

  async #logIn(): Promise<Session> {
    const { server, cluster } = this.#config;
    const credentials = await credentialsOf(this.#config, this.#bounds, this.#access);
    const tls = {
      cert: credentials.cert,
      key: credentials.key,
      ca: await contentOf(cluster, "certificate-authority"),
      servername: textAt(cluster.values, "tls-server-name"),
      insecure: cluster.values["insecure-skip-tls-verify"] === true,
    };
    const env = { ...this.#access.shell.env, ...this.#bounds.env };
    const proxy = textAt(cluster.values, "proxy-url") || proxyFor(server, env);
    if (proxy && !/^https?:/.test(proxy)) throw badKubeconfig("The proxy is not an HTTP proxy.", "Use one that is.");
    const transport = await openTransport(server, tls, proxy).catch((error: unknown) => {
      throw badKubeconfig(`The kubeconfig's certificates cannot be used: ${(error as Error).message}.`);
    });
    this.#opened.push(transport);
    // Like kubectl, it sends no credential in the clear.
    return { ...credentials, ...(server.protocol === "http:" && { headers: {} }), transport };
  }

  async #send({ transport, headers }: Session, method: string, path: string, call: Call): Promise<Answer> {
    if (this.#closed) throw new KubeError(0, "The connection is closed.");
    const { server } = this.#config;
    const given = Object.entries(call.query ?? {}).filter((entry): entry is [string, string] => entry[1] !== undefined);
    const query = new URLSearchParams(given).toString();
    const body = call.body === undefined ? undefined : jsonOf(call.body);
    try {
      return await transport.send({
        method,
        path: server.pathname.replace(/\/$/, "") + path + (query && `?${query}`),
        headers: {
          ...headers,
          accept: "application/json",
          "accept-encoding": "gzip",
          "user-agent": "slipway",
          ...(body && { "content-type": call.type ?? "application/json", "content-length": Buffer.byteLength(body) }),
        },
        body,
        signal: call.mutates ? undefined : this.signal,
      });
    } catch (error) {
      const { message, code } = error as NodeJS.ErrnoException;
      throw new KubeError(0, `Cannot reach the cluster at ${server.origin}: ${message || code}`);
    }
  }
}

/** The server reads an apply's body as YAML, which bars or folds some characters that JSON leaves bare. */
function jsonOf(data: unknown): string {
  const escape = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return canonical(data).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, escape);
}
