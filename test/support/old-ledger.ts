// The ledger of a repository that has used the first release for years.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { formatStored } from "../../src/ledger/encoding.ts";
import { CLUSTERS, THREADS } from "../../src/ledger/schema.ts";
import { git } from "./git.ts";

const STORED = new URL("../releases/e6944ef/assets/ledger/threads/0/1.json", import.meta.url);
/** A commit's ID, a digest or a revision's ID. */
const ID = /(?<=")(?:[0-9a-f]{40}|[\w-]{22}|[0-9a-f]{8})(?=")/g;

/** The same IDs, but others for each `salt`. */
function withOwnIds(text: string, salt: number): string {
  return text.replace(ID, (id) =>
    createHash("sha256")
      .update(`${salt}${id}`)
      .digest(id.length === 22 ? "base64url" : "hex")
      .slice(0, id.length),
  );
}

/** A commit for each file. */
function commitToLedger(github, files: [path: string, text: string][]): void {
  const commits = files.map(([path, text], index) =>
    [
      "commit refs/heads/slipway/ledger\ncommitter Slipway <slipway@example.com> 1700000000 +0000\ndata 5\nPlan\n",
      index === 0 ? "from refs/heads/slipway/ledger^0\n" : "",
      `M 100644 inline ${path}\ndata ${Buffer.byteLength(text)}\n${text}\n`,
    ].join(""),
  );
  git(github.git("rev-parse", "--absolute-git-dir"), ["fast-import", "--quiet"], { input: commits.join("") });
}

/** Adds a commit to the ledger for each of these threads: what the release stored of one, with IDs of its own. */
export function addFinishedThreads(github, numbers: number[]): void {
  const stored = readFileSync(STORED, "utf8");
  const textOf = (number: number) => withOwnIds(stored, number).replace('"number": 1,', `"number": ${number},`);
  commitToLedger(
    github,
    numbers.map((number) => [THREADS.pathOf(number), textOf(number)]),
  );
}

/** Makes the record of `prod` as long as it can get: its last apply, done again for each of these threads. */
export function addApplies(github, numbers: number[]): void {
  const path = CLUSTERS.pathOf("prod");
  const record = JSON.parse(github.git("show", `slipway/ledger:${path}`));
  const copy = (entries: object[], salt: number) => JSON.parse(withOwnIds(JSON.stringify(entries.at(-1)), salt));
  const applies = numbers.map((number, index) => ({ number, seq: record.seq + index + 1 }));
  const journal = applies
    .slice(-500)
    .map(({ number, seq }) => ({ ...copy(record.journal, seq), seq, sources: [String(number)] }));
  const history = applies.slice(-50).map(({ number, seq }) => ({
    ...copy(record.history, seq),
    threads: [{ number, approvedBy: ["bob"] }],
    journal: { after: seq - 1, upTo: seq },
  }));
  commitToLedger(github, [[path, formatStored({ ...record, seq: record.seq + numbers.length, journal, history })]]);
}

export const threadsAtTip = (github) => github.paths("slipway/ledger").filter((path) => path.startsWith("threads/"));
