import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import pLimit from "p-limit";
import { unlessThrown } from "../lib/unless-thrown.ts";
import type { Ledger, LedgerSnapshot, LedgerWrite } from "../model/ledger.ts";
import { Problem } from "../model/problem.ts";
import { openStore, writeCommit, type GitStore } from "../system/git/store.ts";
import { createGitTransport, type RemoteOptions } from "../system/git/transport.ts";
import { blobId, readTree } from "../system/git/tree.ts";
import { clusterNameAt } from "./schema.ts";
import { filesToWrite, openSnapshot } from "./snapshot.ts";

export const LEDGER_BRANCH = "slipway/ledger";

const ROUNDS = 100;
const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 4000;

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
  const texts = new Map<string, string>();
  const inTurn = pLimit(1);
  let last: LedgerAtCommit | undefined;
  let lastAt = -Infinity;

  async function readAt(tip: string | undefined): Promise<LedgerAtCommit> {
    const reading = last && last.tip === tip ? last : { tip, snapshot: await readSnapshot(store, tip, texts) };
    last = reading;
    lastAt = clock.now();
    return reading;
  }

  async function readFresh(): Promise<LedgerAtCommit> {
    // Only the first fetch leaves history out. The commits since then tell whether a push of ours arrived.
    const first = !last && !existsSync(resolve(store.dir, "shallow"));
    return readAt(await transport.fetchBranch(LEDGER_BRANCH, first));
  }

  async function push({ tip }: LedgerAtCommit, changed: Map<string, string | null>, subject: string) {
    const files = [...changed].map(([path, text]) => ({ path, content: text === null ? null : Buffer.from(text) }));
    for (const { content } of files) if (content) texts.set(blobId(content), content.toString());
    // Two writers that decide the same in the same second must not make the same commit, or both would have won.
    const message = `${subject}\n\nWrite-Id: ${randomUUID()}`;
    const commit = await writeCommit(store, { parents: tip ? [tip] : [], files, message, at: clock.now() });
    const outcome = await transport.push(LEDGER_BRANCH, tip, commit);
    if (outcome.kind === "protected") throw protectedLedger(outcome.reason);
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
    // The last reading may be old, so only a decision that a push confirms can rest on it.
    const cached = last;
    let reading = cached;
    let decision = cached && unlessThrown(() => decideOn(cached));
    if (!reading || !decision?.files.size) {
      const fresh = await readFresh();
      if (fresh !== reading || !decision) decision = decideOn(fresh);
      reading = fresh;
    }
    for (let round = 0; decision.files.size > 0; round++) {
      if (round === ROUNDS) throw busyLedger();
      const { won, tip } = await push(reading, decision.files, message);
      if (won) {
        // It is written: failing to cache it must not look like failing to write it.
        await readAt(tip).catch(() => undefined);
        break;
      }
      if (round > 0) await clock.sleep(clock.random() * Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** round));
      reading = round > 0 ? await readFresh() : await readAt(tip);
      decision = decideOn(reading);
    }
    return decision.result;
  }

  return {
    read: (withinMs = 0) =>
      inTurn(async () => (last && clock.now() - lastAt < withinMs ? last : await readFresh()).snapshot),
    update: (message, decide) => inTurn(() => update(message, decide)),
  };
}

/** Clusters are loaded at once. Threads can be thousands, of which a run needs a few, so each is loaded on demand. */
async function readSnapshot(
  store: GitStore,
  tip: string | undefined,
  texts: Map<string, string>,
): Promise<LedgerSnapshot> {
  const files = tip === undefined ? undefined : (await readTree(store.git, store.readObject, tip)).files;
  const clusters = [...(files ?? [])].filter(([path, { id }]) => clusterNameAt(path) && !texts.has(id));
  await Promise.all(clusters.map(async ([, { id }]) => texts.set(id, (await store.readObject(id)).toString())));
  return openSnapshot({
    exists: files !== undefined,
    place: `on the branch ${LEDGER_BRANCH}`,
    paths: [...(files?.keys() ?? [])],
    text(path) {
      const id = files?.get(path)?.id;
      if (id === undefined) return undefined;
      if (!texts.has(id)) texts.set(id, store.git.bytesSync(["cat-file", "blob", id]).toString());
      return texts.get(id);
    },
  });
}

function protectedLedger(reason: string): Problem {
  return new Problem({
    what: `A rule of the repository refuses pushes to ${LEDGER_BRANCH}: ${reason}`,
    fix: `Exempt ${LEDGER_BRANCH} from every rule but those against force-pushes and deletion.`,
  });
}

function busyLedger(): Problem {
  return new Problem({
    what: `Others wrote to ${LEDGER_BRANCH} first, ${ROUNDS} times in a row.`,
    fix: "Run it again when fewer runs are in progress.",
  });
}
