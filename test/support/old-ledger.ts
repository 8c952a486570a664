// The ledger of a repository that has used the first release for years.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { THREADS } from "../../src/ledger/schema.ts";
import { git } from "./git.ts";

const STORED = new URL("../releases/e6944ef/assets/ledger/threads/0/1.json", import.meta.url);
/** A commit's ID, a digest or a revision's ID. */
const ID = /(?<=")(?:[0-9a-f]{40}|[\w-]{22}|[0-9a-f]{8})(?=")/g;

/** Adds a commit to the ledger for each of these threads: what the release stored of one, with IDs of its own. */
export function addFinishedThreads(github, numbers: number[]): void {
  const stored = readFileSync(STORED, "utf8");
  const commits = numbers.map((number, index) => {
    const vary = (id: string) =>
      createHash("sha256")
        .update(`${number}${id}`)
        .digest(id.length === 22 ? "base64url" : "hex")
        .slice(0, id.length);
    const text = stored.replace(ID, vary).replace('"number": 1,', `"number": ${number},`);
    return [
      "commit refs/heads/slipway/ledger\ncommitter Slipway <slipway@example.com> 1700000000 +0000\ndata 5\nPlan\n",
      index === 0 ? "from refs/heads/slipway/ledger^0\n" : "",
      `M 100644 inline ${THREADS.pathOf(number)}\ndata ${Buffer.byteLength(text)}\n${text}\n`,
    ].join("");
  });
  git(github.git("rev-parse", "--absolute-git-dir"), ["fast-import", "--quiet"], { input: commits.join("") });
}

export const threadsAtTip = (github) => github.paths("slipway/ledger").filter((path) => path.startsWith("threads/"));
