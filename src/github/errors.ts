import { ReadOnlyToken } from "../model/forge.ts";
import { EXPIRED_TOKEN_FIX } from "../model/github-token.ts";
import { Outage } from "../model/outage.ts";
import { Problem } from "../model/problem.ts";

/** A request that failed. A lost connection has the status 500. */
export interface HttpFailure {
  status: number;
  message: string;
  headers: Record<string, string | undefined>;
}

const MINUTE_MS = 60_000;
/** GitHub's longest rate limit window is an hour. */
const MAX_WAIT_MS = 61 * MINUTE_MS;
/** A cluster's lock may be held meanwhile, so a wait that GitHub did not name stops growing here. */
const MAX_GUESSED_WAIT_MS = 8 * MINUTE_MS;

/** A permanent error from GitHub: a retry would fail too. */
export class GitHubRejection extends Problem {
  constructor(
    readonly status: number,
    /** GitHub's own words. */
    readonly reason: string,
    finding: { what: string; fix: string },
  ) {
    super(finding);
  }
}

/** Copies out only what is needed: Octokit's error contains the request, and must never be rethrown. */
export function parseHttpFailure(error: unknown): HttpFailure | undefined {
  if (!(error instanceof Error) || error.name !== "HttpError") return undefined;
  const { status, response } = error as Error & { status: number; response?: Pick<HttpFailure, "headers"> };
  const headers = response?.headers ?? {};
  const message = headers["content-type"]?.includes("html") ? "an error page" : error.message;
  return { status, headers, message: message.replace(/ - https?:\S+$/, "").replace(/\.$/, "") };
}

export function isTransient(failure: HttpFailure): boolean {
  return failure.status >= 500 || failure.status === 408 || isRateLimit(failure);
}

function isRateLimit({ status, message, headers }: HttpFailure): boolean {
  // The limit on new issues and comments comes as a failed validation.
  if (/was submitted too quickly/i.test(message)) return true;
  if (status !== 403) return status === 429;
  return "retry-after" in headers || headers["x-ratelimit-remaining"] === "0" || /rate limit/i.test(message);
}

/**
 * How long GitHub asks us to wait, in milliseconds. It uses the server's clock if there is a `date` header. Where a limit
 * names no time, GitHub's docs ask for a minute, and for exponentially more after each of the request's `earlierWaits`.
 */
export function rateLimitWait(failure: HttpFailure, now: number, earlierWaits = 0): number | undefined {
  const { headers } = failure;
  const untilReset = Number(headers["x-ratelimit-reset"]) * 1000 - (Date.parse(headers.date ?? "") || now);
  const asked = [
    Number(headers["retry-after"]) * 1000,
    headers["x-ratelimit-remaining"] === "0" ? untilReset + 1000 : NaN,
    isRateLimit(failure) ? Math.min(MINUTE_MS * 2 ** earlierWaits, MAX_GUESSED_WAIT_MS) : NaN,
  ].find(Number.isFinite);
  return asked === undefined ? undefined : Math.min(Math.max(asked, 1000), MAX_WAIT_MS);
}

export function toUserError(operation: string, failure: HttpFailure): Error {
  const { status, message, headers } = failure;
  const what = `Could not ${operation} on GitHub: ${message} (${status}).`;
  if (isTransient(failure))
    return new Outage({ what, fix: "This is a transient error. Retry when GitHub is available." });
  if (status === 403 && /Resource not accessible/i.test(message)) {
    const accepted = headers["x-accepted-github-permissions"];
    return new ReadOnlyToken(what, accepted ? toWorkflowSyntax(accepted) : undefined);
  }
  return new GitHubRejection(status, message, { what, fix: suggestFix(failure) });
}

/** Turns `issues=write; pull_requests=write` into `"issues: write" or "pull-requests: write"`. */
function toWorkflowSyntax(permissions: string): string {
  return permissions
    .replaceAll("_", "-")
    .replace(/([\w-]+)=(\w+)/g, '"$1: $2"')
    .replace(/,\s*/g, " and ")
    .replace(/;\s*/g, " or ");
}

function suggestFix({ status, message }: HttpFailure): string {
  if (status === 401) return EXPIRED_TOKEN_FIX;
  if (/not permitted to create or approve pull requests/i.test(message)) {
    return 'Turn on "Allow GitHub Actions to create and approve pull requests" in the repository\'s Actions settings.';
  }
  if (/issues (are|has been) disabled/i.test(message)) return "Turn on issues in the repository's settings.";
  if (/maximum number of statuses/i.test(message)) return "Push a new commit: GitHub takes 1,000 statuses for each.";
  if (/issue is locked/i.test(message)) return "Unlock the conversation: no bot may comment on a locked one.";
  if (status === 404 || status === 410) return "Check that it still exists, and that the token may read it.";
  if (status === 403) return "Check that the token may do this, and that the repository is not archived or locked.";
  return "If you cannot fix the cause that GitHub gives, report it as a bug in Slipway.";
}

/** Turns a 404 into `undefined`. Any other error is rethrown. */
export async function unlessNotFound<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof GitHubRejection && error.status === 404) return undefined;
    throw error;
  }
}
