import { Octokit } from "@octokit/rest";
import type { Clock } from "../model/clock.ts";
import { httpTokenFault, withToken, type GitHubToken } from "../model/github-token.ts";
import { Problem } from "../model/problem.ts";
import { createWebClient, readReplyText, type SendRequest, type WebRequest } from "../system/http.ts";
import type { ProxyEnv } from "../system/proxy.ts";
import { withConditionalReads, type ApiReply } from "./conditional.ts";
import { toUserError, parseHttpFailure, isTransient, rateLimitWait } from "./errors.ts";

const API_VERSION = "2022-11-28";
const ATTEMPTS = 7;
const FIRST_BACKOFF_MS = 1000;
const RESPONSE_TIMEOUT_MS = 60_000;

export const PAGE_SIZE = 100;

export interface ClientOptions {
  token: GitHubToken;
  apiUrl: string;
  clock: Clock;
  /** Names the machine's proxy and certificate authorities. */
  env?: ProxyEnv;
  /** Told of a wait for a rate limit, which may last an hour. */
  log?: (line: string) => void;
  /** Told the time by GitHub's clock, at each response. */
  onServerTime?: (time: number) => void;
}

export interface RepoName {
  owner: string;
  repo: string;
}

interface ResponsePage<T> {
  data: T[];
  headers: { link?: string };
}

/** GitHub's REST API, with retries for transient errors. `operation` follows "Could not" in error messages. */
export class GitHubClient {
  readonly rest: Octokit["rest"];
  private readonly clock: Clock;
  private readonly log: ClientOptions["log"];

  constructor({ token, apiUrl, clock, env = {}, log, onServerTime }: ClientOptions) {
    const quiet = () => undefined;
    const sendRequest = createWebClient(env);
    const sendWith = (url: string, request: WebRequest) => async (secret: string) => {
      const headers = { ...request.headers, authorization: `Bearer ${secret}` };
      const response = await fetchFullBody(sendRequest, url, { ...request, headers }, clock);
      const time = Date.parse(response.headers.get("date") ?? "");
      if (time) onServerTime?.(time);
      return response;
    };
    const send = withConditionalReads((url, request) => withToken(token, sendWith(url, request), httpTokenFault));
    const octokit = new Octokit({
      baseUrl: apiUrl.replace(/\/+$/, ""),
      userAgent: "slipway",
      log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
      request: {
        fetch: async (url: string, request: WebRequest) => toResponse(url, await send(url, request)),
      },
    });
    octokit.hook.before("request", ({ headers }) => {
      headers["x-github-api-version"] = API_VERSION;
    });
    this.rest = octokit.rest;
    this.clock = clock;
    this.log = log;
  }

  /** For idempotent requests only. */
  async send<T>(operation: string, request: () => Promise<T>): Promise<T> {
    let limitWaits = 0;
    for (let attempt = 1; ; attempt++) {
      try {
        return await request();
      } catch (error) {
        // Octokit wraps what `fetch` throws, such as a refusal by the proxy or of the App, as a server error.
        if (error instanceof Error && error.cause instanceof Problem) throw error.cause;
        const failure = parseHttpFailure(error);
        if (!failure) throw error;
        if (!isTransient(failure) || attempt === ATTEMPTS) throw toUserError(operation, failure);
        const wait = rateLimitWait(failure, this.clock.now(), limitWaits);
        if (wait) limitWaits++;
        if (wait) this.log?.(`GitHub's rate limit is reached. Waiting ${Math.round(wait / 1000)} s to ${operation}.`);
        await this.clock.sleep(wait ?? this.backoff(attempt));
      }
    }
  }

  /** A write that reported a failure may still have succeeded, so `find` looks for its result before each retry. */
  create<T>(operation: string, write: () => Promise<T>, find: () => Promise<T | undefined>): Promise<T> {
    let tried = false;
    return this.send(operation, async () => {
      const existing = tried ? await find() : undefined;
      tried = true;
      return existing ?? write();
    });
  }

  /** Reads every page. Octokit's own pagination treats a 409 as an empty list, and restarts after an error. */
  async list<T>(
    operation: string,
    request: (paging: { page: number; per_page: number }) => Promise<ResponsePage<T>>,
  ): Promise<T[]> {
    const items: T[] = [];
    for (let page = 1; ; page++) {
      const { data, headers } = await this.send(operation, () => request({ page, per_page: PAGE_SIZE }));
      items.push(...data);
      if (!headers.link?.includes('rel="next"')) return items;
    }
  }

  private backoff(attempt: number): number {
    return Math.round(FIRST_BACKOFF_MS * 2 ** (attempt - 1) * (1 + this.clock.random() / 2));
  }
}

/** Octokit treats a truncated or non-JSON body as a success. This makes it fail, like a lost connection. */
async function fetchFullBody(send: SendRequest, url: string, init: WebRequest, clock: Clock): Promise<ApiReply> {
  const timeout = new AbortController();
  const cancel = clock.after(RESPONSE_TIMEOUT_MS, () => timeout.abort(new Error("the request timed out")));
  try {
    const reply = await send(url, { ...init, signal: timeout.signal });
    const { status, headers } = reply;
    const text = await readReplyText(reply);
    if (status < 300 && status !== 204) assertJson(text);
    return { status, headers, text };
  } finally {
    cancel();
  }
}

/** As much of a `Response` as Octokit reads. The real class would load all of `fetch`. */
function toResponse(url: string, { status, headers, text }: ApiReply) {
  const arrayBuffer = () => Promise.resolve(new TextEncoder().encode(text).buffer);
  return { url, status, headers, text: () => Promise.resolve(text), arrayBuffer };
}

function assertJson(text: string): void {
  try {
    JSON.parse(text);
  } catch {
    throw new Error("the response is not JSON");
  }
}
