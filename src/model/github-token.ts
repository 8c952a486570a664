/** A token that Slipway mints itself, and replaces when it ends. */
export interface RenewedToken {
  /** Calls `attempt` with a live token, and again with a new one while `wasRefused` says that GitHub did not accept it. */
  use<T>(attempt: (token: string) => Promise<T>, wasRefused: (result: T) => boolean): Promise<T>;
}

/** What REST and git log in with: the input `github-token`, or a GitHub App's tokens. */
export type GitHubToken = string | RenewedToken;

/** GitHub does nothing for a request whose token it refuses, so even a write may be repeated here. */
export function withToken<T>(
  token: GitHubToken,
  attempt: (token: string) => Promise<T>,
  wasRefused: (result: T) => boolean,
): Promise<T> {
  return typeof token === "string" ? attempt(token) : token.use(attempt, wasRefused);
}

/** For a `github-token` that GitHub answers with 401. It gives no reason. */
export const EXPIRED_TOKEN_FIX =
  'Give the "github-token" input a valid token: this one has expired, was revoked, or is no token. ' +
  "A GitHub App's token from an earlier step lasts one hour; with app-id and app-private-key, Slipway renews its own.";
