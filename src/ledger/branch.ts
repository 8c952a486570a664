import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import { LEDGER_BRANCH } from "../model/branches.ts";
import type { Decide, Ledger } from "../model/ledger.ts";
import { Problem } from "../model/problem.ts";
import { explainRefusedPush } from "../model/push-refusal.ts";
import type { TreeEntry } from "../model/repo.ts";
import type { GitStore } from "../system/git/store.ts";
import type { RemoteOptions } from "../system/git/transport.ts";
import { blobId, listFiles } from "../system/git/tree.ts";
import { writeCommit } from "../system/git/write-commit.ts";
import { PrunedThreads } from "./pruned-threads.ts";
import { openLedgerRemote } from "./remote.ts";
import { clusterNameAt, type LedgerFiles } from "./schema.ts";
import { decideOn, openSnapshot, type FileEdits, type StoredSnapshot } from "./snapshot.ts";

const MAX_PUSH_ATTEMPTS = 100;
const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 4000;

type Entries = Map<string, TreeEntry>;

/** The ledger at one commit. Without a `tip` there is no branch. */
interface LedgerAtCommit {
  tip?: string;
  entries?: Entries;
  snapshot: StoredSnapshot;
}

/** The ledger on its branch at `url`. */
export function branchLedger(options: RemoteOptions, { store, transport } = openLedgerRemote(options)): Ledger {
  const { clock } = options;
  const blobTexts = new Map<string, string>();
  const serially = pLimit(1);
  const pruned = new PrunedThreads(async (commit) =>
    (await transport.fetchCommit(commit, true))
      ? readFiles(store, commit, await listFiles(store.git, commit), blobTexts)
      : undefined,
  );
  let lastRead: LedgerAtCommit | undefined;
  let lastReadAt = -Infinity;

  /** `written` are its files, if this process made it. */
  async function readAt({ tip, written }: { tip?: string; written?: Entries }): Promise<LedgerAtCommit> {
    if (!lastRead || lastRead.tip !== tip) {
      const entries = tip === undefined ? undefined : (written ?? (await listFiles(store.git, tip)));
      lastRead = { tip, entries, snapshot: openSnapshot(await readFiles(store, tip, entries, blobTexts), pruned) };
    }
    lastReadAt = clock.now();
    return lastRead;
  }

  async function readFresh(): Promise<LedgerAtCommit> {
    // Only the first fetch is shallow. Later history shows whether a push whose reply was lost succeeded.
    return readAt({ tip: await transport.fetchBranch(LEDGER_BRANCH, !lastRead) });
  }

  async function push({ tip, entries }: LedgerAtCommit, changed: FileEdits, subject: string) {
    const files = [...changed].map(([path, text]) => ({ path, content: text === null ? null : Buffer.from(text) }));
    const written = new Map(entries);
    for (const { path, content } of files) {
      if (content === null) written.delete(path);
      else {
        const id = blobId(content);
        written.set(path, { id, kind: "file" });
        blobTexts.set(id, content.toString());
      }
    }
    // Without a unique ID, identical writes in the same second would be one commit, and both pushes would succeed.
    const message = `${subject}\n\nWrite-Id: ${randomUUID()}`;
    const commit = await writeCommit(store, { parents: tip ? [tip] : [], base: tip, files, message, at: clock.now() });
    const outcome = await transport.push(LEDGER_BRANCH, tip, commit);
    if (outcome.kind === "protected") throw new Problem(explainRefusedPush(LEDGER_BRANCH, outcome.reason));
    return outcome.kind === "pushed" ? { tip: commit.id, written } : { tip: outcome.tip };
  }

  async function read(withinMs = 0): Promise<StoredSnapshot> {
    const { snapshot } = lastRead && clock.now() - lastReadAt < withinMs ? lastRead : await readFresh();
    await pruned.fetchFollowed(snapshot.files);
    return snapshot;
  }

  async function update<T>(message: string, decide: Decide<T>): Promise<T> {
    // The cached snapshot may be stale. That is safe only for a write, whose push is rejected if it was.
    let current = lastRead;
    let decision = current && (await decideOn(current.snapshot, decide).catch(() => undefined));
    if (!current || !decision?.files.size) {
      const fresh = await readFresh();
      if (fresh !== current || !decision) decision = await decideOn(fresh.snapshot, decide);
      current = fresh;
    }
    for (let attempt = 0; decision.files.size > 0; attempt++) {
      if (attempt === MAX_PUSH_ATTEMPTS) throw contentionProblem();
      const outcome = await push(current, decision.files, decision.message ?? message);
      if (outcome.written) {
        // It is written: failing to cache it must not look like failing to write it.
        await readAt(outcome).catch(() => undefined);
        break;
      }
      if (attempt > 0) await clock.sleep(clock.random() * Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** attempt));
      current = attempt > 0 ? await readFresh() : await readAt(outcome);
      decision = await decideOn(current.snapshot, decide);
    }
    return decision.result;
  }

  /**
   * Pushes a commit that changes nothing: a dry run meets no rule, and the API's list of rules does not say who may
   * bypass them. If another run gets there first, that shows as much.
   */
  async function checkWritable(message: string): Promise<void> {
    const before = lastRead ?? (await readFresh());
    const after = await readAt(await push(before, new Map(), message));
    // Creating a branch and updating it are under different rules.
    if (before.tip === undefined) await readAt(await push(after, new Map(), message));
  }

  return {
    checkWritable: (message) => serially(() => checkWritable(message)),
    read: (withinMs) => serially(() => read(withinMs)),
    follow: (threads) => threads.forEach((number) => pruned.followed.add(number)),
    update: (message, decide) => serially(() => update(message, decide)),
  };
}

/** Clusters are loaded at once. Threads can be thousands, of which a run needs a few, so each is loaded on demand. */
async function readFiles(
  store: GitStore,
  tip: string | undefined,
  files: Entries | undefined,
  blobTexts: Map<string, string>,
): Promise<LedgerFiles> {
  const clusters = [...(files ?? [])].filter(([path, { id }]) => clusterNameAt(path) && !blobTexts.has(id));
  await Promise.all(clusters.map(async ([, { id }]) => blobTexts.set(id, (await store.readObject(id)).toString())));
  return {
    exists: files !== undefined,
    commit: tip,
    location: `on the branch ${LEDGER_BRANCH}`,
    paths: [...(files?.keys() ?? [])],
    text(path) {
      const id = files?.get(path)?.id;
      if (id === undefined) return undefined;
      if (!blobTexts.has(id)) blobTexts.set(id, store.git.bytesSync(["cat-file", "blob", id]).toString());
      return blobTexts.get(id);
    },
  };
}

function contentionProblem(): Problem {
  return new Problem({
    what: `Others wrote to ${LEDGER_BRANCH} first, ${MAX_PUSH_ATTEMPTS} times in a row.`,
    fix: "Run it again when fewer runs are in progress.",
  });
}
