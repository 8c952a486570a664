export interface Incoming {
  method: string;
  url: URL;
  headers: Record<string, string | undefined>;
  body: Buffer;
}

export interface Outgoing {
  status: number;
  headers?: Record<string, string>;
  body?: string | Buffer;
}

/** A request that has been recognised, and not yet acted on. */
export interface Endpoint {
  /** An operation's ID in GitHub's API description, or `git/refs`, `git/fetch` or `git/push`. */
  operation: string;
  serve(): Outgoing | Promise<Outgoing>;
}

export function json(status: number, body: unknown, headers?: Record<string, string>): Outgoing {
  if (body === undefined) return { status, headers };
  return {
    status,
    headers: { "content-type": "application/json; charset=utf-8", ...headers },
    body: JSON.stringify(body),
  };
}

export const errorBody = (message: string, errors?: object[]) => ({
  message,
  errors,
  documentation_url: "https://docs.github.com/rest",
});
