import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import pLimit from "p-limit";
import { unlessThrown } from "../lib/unless-thrown.ts";
import { LEDGER_BRANCH } from "../model/branches.ts";
import type { Ledger, LedgerSnapshot, LedgerWrite } from "../model/ledger.ts";
import { Problem } from "../model/problem.ts";
import { explainRefusedPush } from "../model/push-refusal.ts";
import { openStore, writeCommit, type GitStore } from "../system/git/store.ts";
import { createGitTransport, type RemoteOptions } from "../system/git/transport.ts";
import { blobId, readTree } from "../system/git/tree.ts";
import { clusterNameAt } from "./schema.ts";
import { filesToWrite, openSnapshot } from "./snapshot.ts";

const MAX_PUSH_ATTEMPTS = 100;
const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 4000;

/** The ledger at one commit. Without a `tip` there is no branch. */
interface LedgerAtCommit {
  tip?: string;
  snapshot: LedgerSnapshot;
}

/** The ledger on its branch at `url`, cached in `dir/ledger.git`. With no token, git uses the user's own credentials. */
export function branchLedger(options: RemoteOptions): Ledger {
  const { clock } = options;
  const store = openStore(resolve(options.dir, "ledger.git"), options.env);
  const transport = createGitTransport(store, { ...options, personal: !options.token });
  const blobTexts = new Map<string, string>();
  const serially = pLimit(1);
  let lastRead: LedgerAtCommit | undefined;
  let lastReadAt = -Infinity;

  async function readAt(tip: string | undefined): Promise<LedgerAtCommit> {
    const current =
      lastRead && lastRead.tip === tip ? lastRead : { tip, snapshot: await readSnapshot(store, tip, blobTexts) };
    lastRead = current;
    lastReadAt = clock.now();
    return current;
  }

  async function readFresh(): Promise<LedgerAtCommit> {
    // Only the first fetch is shallow. Later history shows whether a push whose reply was lost succeeded.
    const isFirstFetch = !lastRead && !existsSync(resolve(store.dir, "shallow"));
    return readAt(await transport.fetchBranch(LEDGER_BRANCH, isFirstFetch));
  }

  async function push({ tip }: LedgerAtCommit, changed: Map<string, string | null>, subject: string) {
    const files = [...changed].map(([path, text]) => ({ path, content: text === null ? null : Buffer.from(text) }));
    for (const { content } of files) if (content) blobTexts.set(blobId(content), content.toString());
    // Without a unique ID, identical writes in the same second would be one commit, and both pushes would succeed.
    const message = `${subject}\n\nWrite-Id: ${randomUUID()}`;
    const commit = await writeCommit(store, { parents: tip ? [tip] : [], files, message, at: clock.now() });
    const outcome = await transport.push(LEDGER_BRANCH, tip, commit);
    if (outcome.kind === "protected") throw new Problem(explainRefusedPush(LEDGER_BRANCH, outcome.reason));
    return outcome.kind === "pushed" ? { won: true, tip: commit } : { won: false, tip: outcome.tip };
  }

  async function update<T>(
    message: string,
    decide: (snapshot: LedgerSnapshot) => { write?: LedgerWrite; result: T },
  ): Promise<T> {
    const decideOn = ({ snapshot }: LedgerAtCommit) => {
      const { write, result } = decide(snapshot);
      return { files: filesToWrite(snapshot, write), result };
    };
    // The cached snapshot may be stale. That is safe only for a write, whose push is rejected if it was.
    const cached = lastRead;
    let current = cached;
    let decision = cached && unlessThrown(() => decideOn(cached));
    if (!current || !decision?.files.size) {
      const fresh = await readFresh();
      if (fresh !== current || !decision) decision = decideOn(fresh);
      current = fresh;
    }
    for (let attempt = 0; decision.files.size > 0; attempt++) {
      if (attempt === MAX_PUSH_ATTEMPTS) throw contentionProblem();
      const { won, tip } = await push(current, decision.files, message);
      if (won) {
        // It is written: failing to cache it must not look like failing to write it.
        await readAt(tip).catch(() => undefined);
        break;
      }
      if (attempt > 0) await clock.sleep(clock.random() * Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** attempt));
      current = attempt > 0 ? await readFresh() : await readAt(tip);
      decision = decideOn(current);
    }
    return decision.result;
  }

  /**
   * Pushes a commit that changes nothing: a dry run meets no rule, and the API's list of rules does not say who may
   * bypass them. If another run gets there first, that shows as much.
   */
  async function checkWritable(message: string): Promise<void> {
    const before = lastRead ?? (await readFresh());
    const after = await readAt((await push(before, new Map(), message)).tip);
    // Creating a branch and updating it are under different rules.
    if (before.tip === undefined) await readAt((await push(after, new Map(), message)).tip);
  }

  return {
    checkWritable: (message) => serially(() => checkWritable(message)),
    read: (withinMs = 0) =>
      serially(async () => (lastRead && clock.now() - lastReadAt < withinMs ? lastRead : await readFresh()).snapshot),
    update: (message, decide) => serially(() => update(message, decide)),
  };
}

/** Clusters are loaded at once. Threads can be thousands, of which a run needs a few, so each is loaded on demand. */
async function readSnapshot(
  store: GitStore,
  tip: string | undefined,
  blobTexts: Map<string, string>,
): Promise<LedgerSnapshot> {
  const files = tip === undefined ? undefined : (await readTree(store.git, store.readObject, tip)).files;
  const clusters = [...(files ?? [])].filter(([path, { id }]) => clusterNameAt(path) && !blobTexts.has(id));
  await Promise.all(clusters.map(async ([, { id }]) => blobTexts.set(id, (await store.readObject(id)).toString())));
  return openSnapshot({
    exists: files !== undefined,
    location: `on the branch ${LEDGER_BRANCH}`,
    paths: [...(files?.keys() ?? [])],
    text(path) {
      const id = files?.get(path)?.id;
      if (id === undefined) return undefined;
      if (!blobTexts.has(id)) blobTexts.set(id, store.git.bytesSync(["cat-file", "blob", id]).toString());
      return blobTexts.get(id);
    },
  });
}

function contentionProblem(): Problem {
  return new Problem({
    what: `Others wrote to ${LEDGER_BRANCH} first, ${MAX_PUSH_ATTEMPTS} times in a row.`,
    fix: "Run it again when fewer runs are in progress.",
  });
}
