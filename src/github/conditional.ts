import { Response, type RequestInit } from "undici";

/** A request as Octokit hands it to `fetch`. */
export type ApiRequest = Omit<RequestInit, "headers"> & { headers: Record<string, string> };

type Send = (url: string, request: ApiRequest) => Promise<Response>;

/** Enough for the threads of one run, with their pages. */
const MAX_REMEMBERED = 200;

/**
 * Repeats a read with the ETag of its last answer. GitHub still decides each time whether that answer holds, and a 304
 * does not count against the rate limit.
 */
export function withConditionalReads(send: Send): Send {
  const answers = new Map<string, { etag: string; body: string; headers: Response["headers"] }>();
  return async (url, request) => {
    if (request.method !== "GET") return send(url, request);
    const known = answers.get(url);
    const condition = known && { "if-none-match": known.etag };
    const response = await send(url, { ...request, headers: { ...request.headers, ...condition } });
    if (known && response.status === 304) return new Response(known.body, { headers: known.headers });
    answers.delete(url);
    const etag = response.headers.get("etag");
    if (response.status !== 200 || !etag) return response;
    const body = await response.text();
    if (!isFullLastPage(url, response, body)) answers.set(url, { etag, body, headers: response.headers });
    for (const oldest of answers.keys()) if (answers.size > MAX_REMEMBERED) answers.delete(oldest);
    return new Response(body, response);
  };
}

/** An ETag covers only its page's body. This one stays the same when a new item, such as a hold, starts the next page. */
function isFullLastPage(url: string, { headers }: Response, body: string): boolean {
  const size = new URL(url).searchParams.get("per_page");
  if (size === null || headers.get("link")?.includes('rel="next"')) return false;
  const items: unknown = JSON.parse(body);
  return Array.isArray(items) && items.length >= Number(size);
}
