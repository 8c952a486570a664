import { ReadOnlyToken } from "../model/forge.ts";
import { Problem } from "../model/problem.ts";

/** A request that failed. A lost connection has the status 500. */
export interface Failure {
  status: number;
  message: string;
  headers: Record<string, string | undefined>;
}

const MINUTE_MS = 60_000;
/** GitHub's longest limit is by the hour. */
const LONGEST_WAIT_MS = 61 * MINUTE_MS;

/** GitHub said no, and would say so again. */
export class Refused extends Problem {
  constructor(
    readonly status: number,
    finding: { what: string; fix: string },
  ) {
    super(finding);
  }
}

/** Octokit's error holds the request, and so is never passed on. */
export function failureOf(error: unknown): Failure | undefined {
  if (!(error instanceof Error) || error.name !== "HttpError") return undefined;
  const { status, response } = error as Error & { status: number; response?: Pick<Failure, "headers"> };
  const headers = response?.headers ?? {};
  const message = headers["content-type"]?.includes("html") ? "an error page" : error.message;
  return { status, headers, message: message.replace(/ - https?:\S+$/, "").replace(/\.$/, "") };
}

export function isPassing(failure: Failure): boolean {
  return failure.status >= 500 || failure.status === 408 || isRateLimit(failure);
}

function isRateLimit({ status, message, headers }: Failure): boolean {
  if (status !== 403) return status === 429;
  return "retry-after" in headers || headers["x-ratelimit-remaining"] === "0" || /rate limit/i.test(message);
}

/** How long GitHub asks to be left alone, by its own clock where it shows it. */
export function rateLimitWait(failure: Failure, now: number): number | undefined {
  const { headers } = failure;
  const untilReset = Number(headers["x-ratelimit-reset"]) * 1000 - (Date.parse(headers.date ?? "") || now);
  const asked = [
    Number(headers["retry-after"]) * 1000,
    headers["x-ratelimit-remaining"] === "0" ? untilReset + 1000 : NaN,
    isRateLimit(failure) ? MINUTE_MS : NaN,
  ].find(Number.isFinite);
  return asked === undefined ? undefined : Math.min(Math.max(asked, 1000), LONGEST_WAIT_MS);
}

export function explain(doing: string, failure: Failure): Error {
  const { status, message, headers } = failure;
  const what = `Could not ${doing} on GitHub: ${message} (${status}).`;
  if (isPassing(failure)) return new Problem({ what, fix: "Run it again when GitHub answers." });
  if (status === 403 && /Resource not accessible/i.test(message)) {
    const accepted = headers["x-accepted-github-permissions"];
    const needed = accepted ? inWorkflowWords(accepted) : "what this needs";
    return new ReadOnlyToken(`${what} Grant the token ${needed} under the workflow's "permissions".`);
  }
  return new Refused(status, { what, fix: fixFor(failure) });
}

/** From `issues=write; pull_requests=write`. */
function inWorkflowWords(permissions: string): string {
  return permissions
    .replaceAll("_", "-")
    .replace(/([\w-]+)=(\w+)/g, '"$1: $2"')
    .replace(/;\s*/g, " or ");
}

function fixFor({ status, message }: Failure): string {
  if (status === 401) return 'Give the "github-token" input a token that is valid and has not expired.';
  if (/not permitted to create or approve pull requests/i.test(message)) {
    return 'Turn on "Allow GitHub Actions to create and approve pull requests" in the repository\'s Actions settings.';
  }
  if (/issues (are|has been) disabled/i.test(message)) return "Turn on issues in the repository's settings.";
  if (status === 404 || status === 410) return "Check that it still exists, and that the token may read it.";
  if (status === 403) return "Check that the token may do this, and that the repository is not archived or locked.";
  return "If GitHub's reason is nothing that you can mend, report it as a fault in Slipway.";
}

/** Nothing, where GitHub says that the thing does not exist. Every other failure stays one. */
export async function unlessMissing<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof Refused && error.status === 404) return undefined;
    throw error;
  }
}
