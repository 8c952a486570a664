import { createHash, randomUUID } from "node:crypto";
import { readFile, rename } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { requireRoomFor } from "../../model/branches.ts";
import type { Clock } from "../../model/clock.ts";
import { ReadOnlyToken } from "../../model/forge.ts";
import type { GitHubToken } from "../../model/github-token.ts";
import { Outage } from "../../model/outage.ts";
import { Problem } from "../../model/problem.ts";
import { connectGit } from "./connection.ts";
import type { GitEnv, GitExit } from "./run.ts";
import { descendsFrom, type GitStore } from "./store.ts";
import { requireRecentGit } from "./version.ts";

export interface RemoteOptions {
  url: string;
  token?: GitHubToken;
  /** A private folder. What an earlier process fetched there is reused. */
  dir: string;
  env: GitEnv;
  clock: Clock;
}

export type PushOutcome = { kind: "pushed" } | { kind: "moved"; tip?: string } | { kind: "protected"; reason: string };

/** Moves commits between a store and its remote, and retries transient errors. */
export interface GitTransport {
  /** `shallow` leaves out the history behind the tip. */
  fetchBranch(branch: string, shallow?: boolean): Promise<string | undefined>;
  fetchCommit(commit: string, shallow?: boolean): Promise<boolean>;
  /** Each branch's tip, by its name. */
  listBranches(): Promise<Map<string, string>>;
  /** Compare-and-swap: moves `branch` to `commit` only if it is at `parent`. `commit` must descend from `parent`. */
  push(branch: string, parent: string | undefined, commit: string): Promise<PushOutcome>;
}

const ATTEMPTS = 6;

const NOT_FOUND = /couldn't find remote ref|not our ref/i;
const DENIED =
  /error: 40[13]\b|HTTP 40[13]\b|permission (?:to .* )?denied|access .*not granted|authentication failed|could not read (?:username|password)/i;
const PERMANENT =
  /repository .*not found|not appear to be a git repository|error: (?:30\d|40[04])\b|certificate|host key verification|unadvertised object|no space left/i;
const PROTECTED = /GH006|GH013|protected branch|rule violations|hook declined|refusing to allow/i;

/** `personal` uses the user's own git configuration and credentials. */
export function createGitTransport(store: GitStore, options: RemoteOptions & { personal?: boolean }): GitTransport {
  const { url, clock } = options;
  const call = connectGit(store, options);
  const backOff = (attempt: number) => clock.sleep(250 * 2 ** attempt * (0.5 + clock.random() / 2));
  // Fetches that overlap would each download the same objects.
  const serially = pLimit(1);

  async function fetch(source: string, shallow = false): Promise<string | undefined> {
    // Whatever Slipway does with a remote, it fetches first.
    await requireRecentGit(options.env, options.personal ? "cli" : "action");
    for (let attempt = 1; ; attempt++) {
      // A unique ref name avoids races with other processes, and stale lock files from killed ones.
      const ref = `refs/incoming-${randomUUID()}`;
      const depth = shallow ? ["--depth=1"] : [];
      const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune"];
      const exit = await call(["fetch", ...flags, ...depth, "--", url, `${source}:${ref}`]);
      if (exit.code === 0) return keepRef(ref, source);
      if (NOT_FOUND.test(exit.stderr)) return undefined;
      // A killed process may have left the lock that only a shallow fetch takes.
      if (exit.stderr.includes("shallow.lock")) shallow = false;
      await backOffFromRead(attempt, exit);
    }
  }

  async function listBranches(): Promise<Map<string, string>> {
    for (let attempt = 1; ; attempt++) {
      const exit = await call(["ls-remote", "--heads", "--", url]);
      const lines = [...exit.stdout.toString().matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)];
      if (exit.code === 0) return new Map(lines.map(([, tip = "", name = ""]) => [name, tip]));
      await backOffFromRead(attempt, exit);
    }
  }

  /** Throws when another attempt is of no use. */
  async function backOffFromRead(attempt: number, exit: GitExit): Promise<void> {
    if (attempt === ATTEMPTS || DENIED.test(exit.stderr) || PERMANENT.test(exit.stderr)) {
      throw transportProblem("fetch from", url, exit);
    }
    await backOff(attempt);
  }

  /** Keeps the ref under a name derived from its source, so that the next fetch asks only for what is new. */
  async function keepRef(ref: string, source: string): Promise<string> {
    const commit = (await readFile(join(store.dir, ref), "utf8")).trim();
    const name = createHash("sha256").update(source).digest("hex").slice(0, 32);
    await rename(join(store.dir, ref), join(store.dir, "refs", `seen-${name}`));
    return commit;
  }

  const fetchBranch: GitTransport["fetchBranch"] = (branch, shallow) =>
    serially(() => fetch(branchRef(branch), shallow));

  const push: GitTransport["push"] = async (branch, parent, commit) => {
    const ref = branchRef(branch);
    // The lease never forces a push here. It prevents a fast-forward from restoring a deleted or rewound branch.
    const flags = ["--porcelain", "--no-signed", "--no-follow-tags", `--force-with-lease=${ref}:${parent ?? ""}`];
    for (let attempt = 1; ; attempt++) {
      const exit = await call(["push", ...flags, "--recurse-submodules=no", "--", url, `${commit}:${ref}`]);
      if (exit.code === 0) return { kind: "pushed" };
      // A failed push may still have arrived, so check the branch. If it has not moved, the push is safe to retry.
      const tip = await fetchBranch(branch);
      if (tip !== parent) {
        return tip && (await descendsFrom(store, tip, commit)) ? { kind: "pushed" } : { kind: "moved", tip };
      }
      const errorText = extractErrorText(exit);
      if (PROTECTED.test(errorText)) return { kind: "protected", reason: errorText };
      if (DENIED.test(errorText))
        throw new ReadOnlyToken(`No permission to push to ${branch}: ${errorText}`, '"contents: write"');
      // Servers word this in several ways, and not all of them name the branch that is in the way.
      if (parent === undefined) requireRoomFor(branch, (await listBranches()).keys());
      if (attempt === ATTEMPTS || PERMANENT.test(errorText)) throw transportProblem(`push ${branch} to`, url, exit);
      await backOff(attempt);
    }
  };

  return {
    fetchBranch,
    listBranches,
    push,
    fetchCommit: async (commit, shallow) => (await serially(() => fetch(commit, shallow))) !== undefined,
  };
}

function branchRef(branch: string): string {
  if (/^$|[\p{Cc} ~^:?*[\\]|\.\.|@\{|(?:^|\/)[./]|\.lock(?:\/|$)|[./]$/u.test(branch)) {
    throw new Problem({
      what: `${JSON.stringify(branch)} cannot be the name of a git branch.`,
      fix: "Use letters, digits, hyphens and single slashes.",
    });
  }
  return `refs/heads/${branch}`;
}

function extractErrorText({ stdout, stderr }: GitExit): string {
  const rejection = /^!\t.*\t(.*)$/m.exec(stdout.toString())?.[1] ?? "";
  const lines = [...stderr.split("\n"), rejection].map((line) => line.replace(/^(?:remote|fatal):/, "").trim());
  return stripCredentials(lines.filter((line) => line && !/^(?:hint:|error: failed to push)/.test(line)).join(" "));
}

/** The URL of a user's own remote may contain a password. */
function stripCredentials(text: string): string {
  return text.replace(/(:\/\/)[^/\s]*@/g, "$1");
}

function transportProblem(verb: string, url: string, exit: GitExit): Problem {
  const errorText = extractErrorText(exit);
  const what = `Could not ${verb} ${stripCredentials(url)}: ${errorText}`;
  if (!DENIED.test(errorText) && !PERMANENT.test(errorText)) {
    return new Outage({ what, fix: "This is a transient error. Retry when the server is available." });
  }
  return new Problem({
    what,
    fix: "Check the URL, and that the credentials may use this repository (in a workflow: `contents: write`).",
  });
}
