import type { ClusterLock } from "../../apply/cluster-lock.ts";
import type { Clock } from "../../model/clock.ts";
import type { Comment, RunId } from "../../model/forge.ts";
import type { Progress } from "../../model/result.ts";
import { progressComment } from "../../report/outcome.ts";
import { addThreads } from "../../state/cluster.ts";
import type { ActionContext } from "../action-context.ts";

/** A new comment notifies people, so an apply that ends sooner gets none. */
const QUIET_MS = 20_000;
/** For each thread that is followed. So a job makes at most 120 edits an hour, of the 500 that GitHub allows. */
const EDIT_MS = 30_000;
/** The newest of a cluster's threads. */
const MOST_THREADS = 3;
/** The lock is still held, so GitHub is not waited for longer. The comment then goes in the background. */
const TIDY_MS = 10_000;

const MARKER = /^## [^]*\n<!-- slipway:progress (\d+)\.(\d+) (\S+) -->\s*$/;

/** One thread's comment, which all the clusters of a job share. */
interface Ticker {
  thread: number;
  /** By cluster. */
  latest: Map<string, Progress>;
  /** What must be in the ledger before there is a comment, so that it is found if this process dies. */
  preparations: (() => Promise<void>)[];
  comment?: { id: number; body: string };
  /** Its requests, one after another. It never rejects. */
  busy: Promise<void>;
  disarm?: () => void;
}

const tickersOf = new WeakMap<ActionContext["forge"], Map<number, Ticker>>();

/**
 * Runs an apply with a hub whose progress is also shown in a comment on each of `threads`, for as long as it lasts.
 * Nothing that goes wrong with a comment reaches the apply.
 */
export async function withProgressComment<T>(
  context: ActionContext,
  clusterLock: ClusterLock,
  threads: number[],
  apply: (context: ActionContext) => Promise<T>,
): Promise<T> {
  // A fleet has a job for each cluster, and the requests of so many would pass GitHub's limits.
  if (context.appliesOnly) return apply(context);
  const { name } = clusterLock.record;
  const followed = threads.slice(-MOST_THREADS);
  let own: Ticker[] | undefined;
  let over = false;
  const note = async () => {
    if (over || followed.every((number) => clusterLock.record.threads.includes(number))) return;
    await clusterLock.update(`Follow the apply of ${name}`, (record) => ({
      record: addThreads(record, followed),
    }));
  };
  const tell = (progress: Progress) => {
    context.host.onProgress(progress);
    if (progress.kind === "step" && progress.step === "apply") own ??= followed.map((one) => join(context, one, note));
    if (progress.kind !== "output") for (const ticker of own ?? []) ticker.latest.set(name, progress);
  };
  // `/unlock` breaks a dead run's lock with no takeover, which would have removed its comment.
  const swept = (clusterLock.record.clearEngineLocks ? clusterLock.record.threads : []).map((thread) =>
    clearProgress(context, thread, (owner) => context.forge.hasEnded(owner)).catch(() => undefined),
  );
  try {
    return await apply({ ...context, host: { ...context.host, onProgress: tell } });
  } finally {
    over = true;
    const left = (own ?? []).map((ticker) => leave(context, ticker, name));
    await atMost(context.host.clock, TIDY_MS, Promise.all([...swept, ...left]));
  }
}

function join(context: ActionContext, thread: number, prepare: () => Promise<void>): Ticker {
  const tickers = tickersOf.get(context.forge) ?? new Map<number, Ticker>();
  tickersOf.set(context.forge, tickers);
  const ticker: Ticker = tickers.get(thread) ?? {
    thread,
    latest: new Map(),
    preparations: [],
    busy: Promise.resolve(),
  };
  if (!tickers.has(thread)) arm(context, ticker, QUIET_MS);
  tickers.set(thread, ticker);
  ticker.preparations.push(prepare);
  return ticker;
}

function arm(context: ActionContext, ticker: Ticker, ms: number): void {
  ticker.disarm = context.host.clock.after(ms, () => {
    ticker.busy = show(context, ticker)
      .catch(() => undefined)
      .then(() => {
        if (ticker.latest.size > 0) arm(context, ticker, EDIT_MS * (tickersOf.get(context.forge)?.size ?? 1));
      });
  });
}

async function show(context: ActionContext, ticker: Ticker): Promise<void> {
  const { forge, url, run, job } = context;
  const { thread, comment, latest } = ticker;
  const marker = `<!-- slipway:progress ${run.run}.${run.attempt} ${job.replace(/\s/g, "_")} -->`;
  const body = `${progressComment({ progress: [...latest.values()], url })}\n${marker}`;
  if (comment) {
    // One that somebody deleted stays deleted.
    if (body !== comment.body) await forge.editComment(comment.id, body);
    comment.body = body;
    return;
  }
  const others = await clearProgress(context, thread, async (owner) => owner.job === job || forge.hasEnded(owner));
  if (others > 0) return;
  for (const prepare of ticker.preparations) if (latest.size > 0) await prepare();
  if (latest.size > 0) ticker.comment = { id: (await forge.createComment(thread, body)).id, body };
}

async function leave({ forge }: ActionContext, ticker: Ticker, cluster: string): Promise<void> {
  ticker.latest.delete(cluster);
  if (ticker.latest.size > 0) return;
  ticker.disarm?.();
  tickersOf.get(forge)?.delete(ticker.thread);
  await ticker.busy;
  if (ticker.comment) await forge.deleteComment(ticker.comment.id).catch(() => undefined);
}

function atMost(clock: Clock, ms: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const disarm = clock.after(ms, resolve);
    void work.finally(() => {
      disarm();
      resolve();
    });
  });
}

type Owner = RunId & { job: string };

/** The token may be a person's, so the author tells nothing. A quotation does not start with the title. */
function ownerOf({ body }: Comment): Owner | undefined {
  const [, run, attempt, job] = MARKER.exec(body) ?? [];
  return job === undefined ? undefined : { run: Number(run), attempt: Number(attempt), job };
}

/** Deletes a thread's progress comments whose job is gone, and counts those that stay. */
export async function clearProgress(
  { forge }: ActionContext,
  thread: number,
  isGone: (owner: Owner) => boolean | Promise<boolean>,
): Promise<number> {
  let left = 0;
  for (const comment of await forge.comments(thread)) {
    const owner = ownerOf(comment);
    if (owner && (await isGone(owner))) await forge.deleteComment(comment.id);
    else if (owner) left++;
  }
  return left;
}
