import { createHash, randomUUID } from "node:crypto";
import { readFile, rename } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import type { Clock } from "../../model/clock.ts";
import { ReadOnlyToken } from "../../model/forge.ts";
import { Outage } from "../../model/outage.ts";
import { Problem } from "../../model/problem.ts";
import { createGit, isolatedEnv, personalEnv, PRIVATE_SETTINGS, type GitEnv, type GitExit } from "./run.ts";
import { descendsFrom, type GitStore } from "./store.ts";

export interface RemoteOptions {
  url: string;
  token?: string;
  /** A private folder. What an earlier process left there is used again. */
  dir: string;
  env: GitEnv;
  clock: Clock;
}

export type PushOutcome = { kind: "pushed" } | { kind: "moved"; tip?: string } | { kind: "protected"; reason: string };

/** Moves commits between a store and its remote, and rides out passing faults. */
export interface Transport {
  /** `shallow` leaves out the history behind the tip. */
  fetchBranch(branch: string, shallow?: boolean): Promise<string | undefined>;
  fetchCommit(commit: string): Promise<boolean>;
  /** Moves `branch` from `parent`, and from nowhere else, to `commit`, which must descend from it. */
  push(branch: string, parent: string | undefined, commit: string): Promise<PushOutcome>;
}

const ATTEMPTS = 6;
const STALL_SETTINGS = ["http.lowSpeedLimit=1", "http.lowSpeedTime=120"];

const ABSENT = /couldn't find remote ref|not our ref/i;
const DENIED =
  /error: 40[13]\b|HTTP 40[13]\b|permission (?:to .* )?denied|access .*not granted|authentication failed|could not read (?:username|password)/i;
const LASTING =
  /repository .*not found|not appear to be a git repository|error: (?:30\d|40[04])\b|certificate|host key verification|unadvertised object|no space left/i;
const PROTECTED = /GH006|GH013|protected branch|rule violations|hook declined/i;

/** `personal` uses the user's own git configuration and credentials. */
export function createGitTransport(store: GitStore, options: RemoteOptions & { personal?: boolean }): Transport {
  const { url, token, clock } = options;
  const env = options.personal ? personalEnv(options.env) : isolatedEnv(options.env);
  const git = createGit(store.dir, { ...env, GIT_DIR: store.dir }, [...PRIVATE_SETTINGS, ...STALL_SETTINGS]);
  const call = (args: string[]) => git.attempt(args, { env: token ? credentials(token) : {} });
  const pause = (attempt: number) => clock.sleep(250 * 2 ** attempt * (0.5 + clock.random() / 2));
  // Fetches that overlap would each download the same objects.
  const inTurn = pLimit(1);

  async function fetch(source: string, shallow = false): Promise<string | undefined> {
    for (let attempt = 1; ; attempt++) {
      // Under a new name, a ref is safe from other processes, and from a lock that a killed one left.
      const ref = `refs/incoming-${randomUUID()}`;
      const depth = shallow && attempt === 1 ? ["--depth=1"] : [];
      const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune"];
      const exit = await call(["fetch", ...flags, ...depth, "--", url, `${source}:${ref}`]);
      if (exit.code === 0) return keep(ref, source);
      if (ABSENT.test(exit.stderr)) return undefined;
      if (attempt === ATTEMPTS || DENIED.test(exit.stderr) || LASTING.test(exit.stderr)) {
        throw failure("fetch from", url, exit);
      }
      await pause(attempt);
    }
  }

  /** The ref stays under a name of its source's, so that the next fetch asks only for what is new. */
  async function keep(ref: string, source: string): Promise<string> {
    const commit = (await readFile(join(store.dir, ref), "utf8")).trim();
    const name = createHash("sha256").update(source).digest("hex").slice(0, 32);
    await rename(join(store.dir, ref), join(store.dir, "refs", `seen-${name}`));
    return commit;
  }

  const fetchBranch: Transport["fetchBranch"] = (branch, shallow) => inTurn(() => fetch(refOf(branch), shallow));

  const push: Transport["push"] = async (branch, parent, commit) => {
    const ref = refOf(branch);
    // The lease forces nothing here. It stops the fast-forward that would bring back a deleted or rewound branch.
    const flags = ["--porcelain", "--no-signed", "--no-follow-tags", `--force-with-lease=${ref}:${parent ?? ""}`];
    for (let attempt = 1; ; attempt++) {
      const exit = await call(["push", ...flags, "--recurse-submodules=no", "--", url, `${commit}:${ref}`]);
      if (exit.code === 0) return { kind: "pushed" };
      // Only the branch can say whether the push arrived. While it has not moved, the same push is safe to repeat.
      const tip = await fetchBranch(branch);
      if (tip !== parent) {
        return tip && (await descendsFrom(store, tip, commit)) ? { kind: "pushed" } : { kind: "moved", tip };
      }
      const said = wordsOf(exit);
      if (PROTECTED.test(said)) return { kind: "protected", reason: said };
      if (DENIED.test(said)) throw new ReadOnlyToken(`No right to push to ${branch}: ${said}`);
      if (attempt === ATTEMPTS || LASTING.test(said)) throw failure(`push ${branch} to`, url, exit);
      await pause(attempt);
    }
  };

  return { fetchBranch, push, fetchCommit: async (commit) => (await inTurn(() => fetch(commit))) !== undefined };
}

/** Git would send the header on to wherever it is redirected, so it follows no redirect. */
function credentials(token: string): GitEnv {
  return {
    GIT_CONFIG_COUNT: "2",
    GIT_CONFIG_KEY_0: "http.extraHeader",
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString("base64")}`,
    GIT_CONFIG_KEY_1: "http.followRedirects",
    GIT_CONFIG_VALUE_1: "false",
  };
}

function refOf(branch: string): string {
  if (/^$|[\p{Cc} ~^:?*[\\]|\.\.|@\{|(?:^|\/)[./]|\.lock(?:\/|$)|[./]$/u.test(branch)) {
    throw new Problem({
      what: `${JSON.stringify(branch)} cannot be the name of a git branch.`,
      fix: "Use letters, digits, hyphens and single slashes.",
    });
  }
  return `refs/heads/${branch}`;
}

function wordsOf({ stdout, stderr }: GitExit): string {
  const rejection = /^!\t.*\t(.*)$/m.exec(stdout.toString())?.[1] ?? "";
  const lines = [...stderr.split("\n"), rejection].map((line) => line.replace(/^(?:remote|fatal):/, "").trim());
  return withoutLogin(lines.filter((line) => line && !/^(?:hint:|error: failed to push)/.test(line)).join(" "));
}

/** A user's own remote may hold a password. */
function withoutLogin(text: string): string {
  return text.replace(/(:\/\/)[^/\s]*@/g, "$1");
}

function failure(verb: string, url: string, exit: GitExit): Problem {
  const said = wordsOf(exit);
  const what = `Could not ${verb} ${withoutLogin(url)}: ${said}`;
  if (!DENIED.test(said) && !LASTING.test(said)) {
    return new Outage({ what, fix: "Run it again once the server answers." });
  }
  return new Problem({
    what,
    fix: "Check the address, and that the credentials may use this repository (in a workflow: `contents: write`).",
  });
}
