import { Octokit } from "@octokit/rest";
import type { Clock } from "../model/clock.ts";
import { explain, failureOf, isPassing, rateLimitWait } from "./failure.ts";

const API_VERSION = "2022-11-28";
const ATTEMPTS = 7;
const FIRST_BACKOFF_MS = 1000;
const REPLY_TIMEOUT_MS = 60_000;

export const PAGE_SIZE = 100;

export interface ClientOptions {
  token: string;
  apiUrl: string;
  clock: Clock;
}

export interface RepoName {
  owner: string;
  repo: string;
}

interface Page<T> {
  data: T[];
  headers: { link?: string };
}

/** GitHub's REST API, with passing faults ridden out. `doing` completes the words "could not", for errors. */
export class Client {
  readonly rest: Octokit["rest"];
  private readonly clock: Clock;

  constructor({ token, apiUrl, clock }: ClientOptions) {
    const quiet = () => undefined;
    const octokit = new Octokit({
      auth: token,
      baseUrl: apiUrl.replace(/\/+$/, ""),
      userAgent: "slipway",
      log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
      request: { fetch: (url: string, init: RequestInit) => fetchWhole(url, init, clock) },
    });
    octokit.hook.before("request", ({ headers }) => {
      headers["x-github-api-version"] = API_VERSION;
    });
    this.rest = octokit.rest;
    this.clock = clock;
  }

  /** For a request that does no harm when it is repeated. */
  async send<T>(doing: string, request: () => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await request();
      } catch (error) {
        const failure = failureOf(error);
        if (!failure) throw error;
        if (!isPassing(failure) || attempt === ATTEMPTS) throw explain(doing, failure);
        await this.clock.sleep(rateLimitWait(failure, this.clock.now()) ?? this.backoff(attempt));
      }
    }
  }

  /** A write that failed may have happened all the same, so `find` looks for its result before it is repeated. */
  create<T>(doing: string, write: () => Promise<T>, find: () => Promise<T | undefined>): Promise<T> {
    let tried = false;
    return this.send(doing, async () => {
      const made = tried ? await find() : undefined;
      tried = true;
      return made ?? write();
    });
  }

  /** Every page. Octokit's own paging reads a 409 as an empty list, and starts again after a fault. */
  async list<T>(
    doing: string,
    request: (paging: { page: number; per_page: number }) => Promise<Page<T>>,
  ): Promise<T[]> {
    const items: T[] = [];
    for (let page = 1; ; page++) {
      const { data, headers } = await this.send(doing, () => request({ page, per_page: PAGE_SIZE }));
      items.push(...data);
      if (!headers.link?.includes('rel="next"')) return items;
    }
  }

  private backoff(attempt: number): number {
    return Math.round(FIRST_BACKOFF_MS * 2 ** (attempt - 1) * (1 + this.clock.random() / 2));
  }
}

/** Octokit hands on a body that broke off, or is not JSON, as a success. Here it fails, like a lost connection. */
async function fetchWhole(url: string, init: RequestInit, clock: Clock): Promise<Response> {
  const timeout = new AbortController();
  const cancel = clock.after(REPLY_TIMEOUT_MS, () => timeout.abort(new Error("no reply in time")));
  try {
    const response = await fetch(url, { ...init, signal: timeout.signal });
    const text = await response.text();
    if (response.ok && response.status !== 204) assertJson(text);
    return new Response(text === "" ? null : text, response);
  } finally {
    cancel();
  }
}

function assertJson(text: string): void {
  try {
    JSON.parse(text);
  } catch {
    throw new Error("the reply is not JSON");
  }
}
