/** A token that Slipway mints itself, and replaces when it ends. */
export interface RenewedToken {
  /** Calls `attempt` with a live token, and again while `faultOf` blames the token and that can be mended. */
  use<T>(attempt: (token: string) => Promise<T>, faultOf: (result: T) => TokenFault): Promise<T>;
}

/** `refused`: GitHub does not know the token. `denied`: it does, but forbids or hides what was asked for. */
export type TokenFault = "refused" | "denied" | undefined;

export function httpTokenFault({
  status,
  headers,
}: {
  status: number;
  headers: Pick<Headers, "get" | "has"> | ReadonlyMap<string, string>;
}): TokenFault {
  if (status === 401) return "refused";
  const isRateLimit = headers.has("retry-after") || headers.get("x-ratelimit-remaining") === "0";
  return (status === 403 || status === 404) && !isRateLimit ? "denied" : undefined;
}

/** What REST and git log in with: the input `github-token`, or a GitHub App's tokens. */
export type GitHubToken = string | RenewedToken;

/** GitHub does nothing for a request whose token it refuses or denies, so even a write may be repeated here. */
export function withToken<T>(
  token: GitHubToken,
  attempt: (token: string) => Promise<T>,
  faultOf: (result: T) => TokenFault,
): Promise<T> {
  return typeof token === "string" ? attempt(token) : token.use(attempt, faultOf);
}

/** The `Authorization` header for git and Git LFS. */
export function basicLogin(token: string): string {
  return `Basic ${Buffer.from(`x-access-token:${token}`).toString("base64")}`;
}

/** For a `github-token` that GitHub answers with 401. It gives no reason. */
export const EXPIRED_TOKEN_FIX =
  'Give the "github-token" input a valid token: this one has expired, was revoked, or is no token. ' +
  "A GitHub App's token from an earlier step lasts one hour; with app-id and app-private-key, Slipway renews its own.";
