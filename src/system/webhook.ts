// JSON posts to a URL that is a secret. No caller ever waits for one.
import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import { unlessThrown } from "../lib/unless-thrown.ts";
import type { Clock } from "../model/clock.ts";
import { createFetch } from "./fetch.ts";
import type { ProxyEnv } from "./proxy.ts";

const PARALLEL = 4;
/** How long `close` waits for the posts that are under way, all together. */
const GRACE_MS = 3000;
/** A shorter path is no token, and may well stand in other texts. */
const MIN_SECRET_PATH = 16;

/** With `mayHaveArrived`, sending it again could show it twice. `why` holds no part of the URL. */
export interface PostFailure {
  why: string;
  mayHaveArrived?: boolean;
}

export interface Webhook {
  /** Never rejects. */
  post(body: object): Promise<PostFailure | undefined>;
  /** Ends every post, and every connection. */
  close(): Promise<void>;
}

export function parseWebhookUrl(text: string): URL | undefined {
  return /^https?:\/\/\S+$/i.test(text) ? unlessThrown(() => new URL(text)) : undefined;
}

/** The URL, and the parts of it that a tool may print alone. */
export function listWebhookSecrets(text: string): string[] {
  const { pathname = "", search = "", password = "" } = parseWebhookUrl(text) ?? {};
  return [text, ...[pathname + search, password].filter(({ length }) => length >= MIN_SECRET_PATH)];
}

export function openWebhook(url: URL, env: ProxyEnv, clock: Clock): Webhook {
  const closing = new AbortController();
  const { signal } = closing;
  setMaxListeners(0, signal);
  const fetch = createFetch(env, { signal });
  const limit = pLimit(PARALLEL);
  const posts: Promise<unknown>[] = [];
  const headers = { "content-type": "application/json", ...authorizationOf(url) };

  async function post(body: object): Promise<PostFailure | undefined> {
    if (signal.aborted) return { why: "it had yet to answer earlier messages" };
    try {
      // A redirect would turn the POST into a GET, which loses the message and succeeds.
      const request = { method: "POST", headers, body: JSON.stringify(body), redirect: "manual", signal } as const;
      const response = await fetch(url.origin + url.pathname + url.search, request);
      await response.body?.cancel().catch(() => undefined);
      return response.ok ? undefined : { why: `it answered with status ${response.status}` };
    } catch (error) {
      if (signal.aborted) return { why: "it did not answer in time", mayHaveArrived: true };
      return { why: explainFailure(error, url) };
    }
  }

  return {
    post(body) {
      const posted = limit(() => post(body));
      posts.push(posted);
      return posted;
    },
    async close() {
      const cancel = clock.after(GRACE_MS, () => closing.abort());
      await Promise.all(posts);
      cancel();
      closing.abort();
    },
  };
}

/** `fetch` refuses a URL that holds a login. */
function authorizationOf({ username, password }: URL): { authorization?: string } {
  const decode = (text: string) => unlessThrown(() => decodeURIComponent(text)) ?? text;
  const login = Buffer.from(`${decode(username)}:${decode(password)}`).toString("base64");
  return username || password ? { authorization: `Basic ${login}` } : {};
}

/** Some services put their token into the host's name. */
function explainFailure(error: unknown, { href, host, hostname }: URL): string {
  const message = error instanceof Error ? error.message : String(error);
  return [href, host, hostname]
    .reduce((text, part) => text.replaceAll(part, "the webhook"), message)
    .replace(/\.$/, "");
}
