import type { WebReply, WebRequest } from "../system/http.ts";

export interface ApiReply extends Pick<WebReply, "status" | "headers"> {
  text: string;
}

type Send = (url: string, request: WebRequest) => Promise<ApiReply>;

/** Enough for the threads of one run, with their pages. */
const MAX_REMEMBERED = 200;

/**
 * Repeats a read with the ETag of its last answer. GitHub still decides each time whether that answer holds, and a 304
 * does not count against the rate limit.
 */
export function withConditionalReads(send: Send): Send {
  const answers = new Map<string, { etag: string; reply: ApiReply }>();
  return async (url, request) => {
    if (request.method !== "GET") return send(url, request);
    const known = answers.get(url);
    const condition = known && { "if-none-match": known.etag };
    const response = await send(url, { ...request, headers: { ...request.headers, ...condition } });
    if (known && response.status === 304) return known.reply;
    answers.delete(url);
    const etag = response.headers.get("etag");
    if (response.status !== 200 || !etag) return response;
    if (!isFullLastPage(url, response)) answers.set(url, { etag, reply: response });
    for (const oldest of answers.keys()) if (answers.size > MAX_REMEMBERED) answers.delete(oldest);
    return response;
  };
}

/** An ETag covers only its page's body. This one stays the same when a new item, such as a hold, starts the next page. */
function isFullLastPage(url: string, { headers, text }: ApiReply): boolean {
  const size = new URL(url).searchParams.get("per_page");
  if (size === null || headers.get("link")?.includes('rel="next"')) return false;
  const items: unknown = JSON.parse(text);
  return Array.isArray(items) && items.length >= Number(size);
}
