// Why a fetch or a push failed, and whether another attempt is of use.
import type { Clock } from "../../model/clock.ts";
import { Outage } from "../../model/outage.ts";
import { Problem } from "../../model/problem.ts";

export const ATTEMPTS = 6;

const NOT_FOUND = /couldn't find remote ref|not our ref/i;
const DENIED =
  /error: 40[13]\b|HTTP 40[13]\b|permission (?:to .* )?denied|access .*not granted|authentication failed|could not read (?:username|password)/i;
const PERMANENT =
  /repository .*not found|not appear to be a git repository|error: (?:30\d|40[04])\b|certificate|host key verification|unadvertised object|no space left/i;
const PROTECTED = /GH006|GH013|protected branch|rule violations|hook declined|refusing to allow/i;

/** One attempt has failed. `output` is in git's or the server's words. */
export class TransferFailure extends Error {
  readonly isNotFound: boolean;
  readonly isDenied: boolean;
  readonly isPermanent: boolean;
  readonly isProtected: boolean;

  constructor(output: string) {
    const lines = output.split("\n").map((line) => line.replace(/^(?:remote|fatal):/, "").trim());
    super(stripCredentials(lines.filter((line) => line && !/^(?:hint:|error: failed to push)/.test(line)).join(" ")));
    this.isNotFound = NOT_FOUND.test(this.message);
    this.isDenied = DENIED.test(this.message);
    this.isPermanent = this.isDenied || PERMANENT.test(this.message);
    this.isProtected = PROTECTED.test(this.message);
  }

  toProblem(verb: string, url: string): Problem {
    const what = `Could not ${verb} ${stripCredentials(url)}: ${this.message}`;
    if (!this.isPermanent)
      return new Outage({ what, fix: "This is a transient error. Retry when the server is available." });
    return new Problem({
      what,
      fix: "Check the URL, and that the credentials may use this repository (in a workflow: `contents: write`).",
    });
  }
}

/** The URL of a user's own remote may contain a password. */
function stripCredentials(text: string): string {
  return text.replace(/(:\/\/)[^/\s]*@/g, "$1");
}

export function waitToRetry(clock: Clock, attempt: number): Promise<void> {
  return clock.sleep(250 * 2 ** attempt * (0.5 + clock.random() / 2));
}

export async function retryFetch<T>({ url, clock }: { url: string; clock: Clock }, read: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof TransferFailure)) throw error;
      if (attempt === ATTEMPTS || error.isPermanent) throw error.toProblem("fetch from", url);
      await waitToRetry(clock, attempt);
    }
  }
}

/** For a `catch`: nothing, if the remote lacks what was asked for. */
export function unlessNotOnRemote(error: unknown): undefined {
  if (error instanceof TransferFailure && error.isNotFound) return undefined;
  throw error;
}
