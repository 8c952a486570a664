import type { ClusterLock } from "../../apply/cluster-lock.ts";
import { memoize } from "../../lib/memoize.ts";
import type { Clock } from "../../model/clock.ts";
import type { Comment, RunId } from "../../model/forge.ts";
import type { Progress } from "../../model/result.ts";
import { progressComment } from "../../report/outcome.ts";
import { addThreads } from "../../state/cluster.ts";
import type { ActionContext } from "../action-context.ts";

/** A new comment notifies people, so an apply that ends sooner gets none. */
const FIRST_POST_DELAY_MS = 20_000;
/** Multiplied by the number of comments, so that a job makes at most 120 edits an hour. GitHub allows 500. */
const EDIT_INTERVAL_MS = 30_000;
/** Only this many of a cluster's threads, the newest, get a comment. */
const MAX_THREADS = 3;
/** The lock is still held, so GitHub is not waited for any longer. The deletion continues in the background. */
const CLEANUP_TIMEOUT_MS = 10_000;

const MARKER = /^## [^]*\n<!-- slipway:progress (\d+)\.(\d+) (\S+) -->\s*$/;

/** Names a comment's thread in a cluster's record: at once, or with the next write. */
type RecordThreads = (isUrgent: boolean) => Promise<void>;

/** One thread's comment, which all the clusters of a job share. */
interface LiveComment {
  thread: number;
  /** By cluster. */
  latest: Map<string, Progress>;
  /** Ledger writes to make before the comment is created, so that it can be found and deleted if this process dies. */
  beforeCreate: RecordThreads[];
  comment?: { id: number; body: string };
  /** The update in flight. The next one waits for it. It never rejects. */
  pendingRequest: Promise<void>;
  cancelTimer?: () => void;
}

const liveComments = new WeakMap<ActionContext["forge"], Map<number, LiveComment>>();
/** The jobs that have more clusters to come. */
const keeping = new WeakSet<ActionContext["forge"]>();

/** Keeps each comment from one cluster's apply to the next, until `applyAll` ends. A new one would notify people again. */
export async function keepingProgressComments<T>(context: ActionContext, applyAll: () => Promise<T>): Promise<T> {
  const { forge, host } = context;
  keeping.add(forge);
  try {
    return await applyAll();
  } finally {
    keeping.delete(forge);
    const removals = [...(liveComments.get(forge)?.values() ?? [])].map((live) => removeIfUnused(context, live));
    await waitAtMost(host.clock, CLEANUP_TIMEOUT_MS, Promise.all(removals));
  }
}

/**
 * Runs an apply with a context whose progress is also shown in a comment on each of `threads`, for as long as it lasts.
 * A failure to write or delete a comment never fails the apply.
 */
export async function withProgressComment<T>(
  context: ActionContext,
  clusterLock: ClusterLock,
  threads: number[],
  apply: (context: ActionContext) => Promise<T>,
): Promise<T> {
  // A fleet has a job for each cluster, and so many jobs would exceed GitHub's rate limits.
  if (context.appliesOnly) return apply(context);
  const { name } = clusterLock.record;
  const shownOn = threads.slice(-MAX_THREADS);
  let joined: LiveComment[] | undefined;
  let finished = false;
  const recordThreads = async (isUrgent: boolean) => {
    if (finished || shownOn.every((number) => clusterLock.record.threads.includes(number))) return;
    const message = `Follow the apply of ${name}`;
    if (isUrgent) await clusterLock.update(message, (record) => ({ record: addThreads(record, shownOn) }));
    else clusterLock.updateSoon(message, (record) => addThreads(record, shownOn), context.host.clock);
  };
  const onProgress = (progress: Progress) => {
    context.host.onProgress(progress);
    if (progress.kind === "step" && progress.step === "apply")
      joined ??= shownOn.map((one) => joinComment(context, one, recordThreads));
    if (progress.kind !== "output") for (const live of joined ?? []) live.latest.set(name, progress);
  };
  // `/unlock` releases a dead run's lock without the takeover that normally deletes that run's comment.
  const staleRemovals = (clusterLock.record.clearEngineLocks ? clusterLock.record.threads : []).map((thread) =>
    clearProgress(context, thread, (owner) => context.forge.hasEnded(owner)).catch(() => undefined),
  );
  try {
    return await apply({ ...context, host: { ...context.host, onProgress } });
  } finally {
    finished = true;
    for (const live of joined ?? []) live.latest.delete(name);
    const removals = (joined ?? []).map((live) => removeIfUnused(context, live));
    await waitAtMost(context.host.clock, CLEANUP_TIMEOUT_MS, Promise.all([...staleRemovals, ...removals]));
  }
}

function joinComment(context: ActionContext, thread: number, prepare: RecordThreads): LiveComment {
  const byThread = memoize(liveComments, context.forge, () => new Map<number, LiveComment>());
  const live: LiveComment = byThread.get(thread) ?? {
    thread,
    latest: new Map(),
    beforeCreate: [],
    pendingRequest: Promise.resolve(),
  };
  if (!byThread.has(thread)) scheduleUpdate(context, live, FIRST_POST_DELAY_MS);
  byThread.set(thread, live);
  if (live.comment) void prepare(false);
  else live.beforeCreate.push(prepare);
  return live;
}

function scheduleUpdate(context: ActionContext, live: LiveComment, ms: number): void {
  live.cancelTimer = context.host.clock.after(ms, () => {
    live.pendingRequest = createOrEdit(context, live)
      .catch(() => undefined)
      .then(() => {
        if (liveComments.get(context.forge)?.get(live.thread) === live)
          scheduleUpdate(context, live, EDIT_INTERVAL_MS * (liveComments.get(context.forge)?.size ?? 1));
      });
  });
}

async function createOrEdit(context: ActionContext, live: LiveComment): Promise<void> {
  const { forge, url, run, job } = context;
  const { thread, comment, latest } = live;
  const marker = `<!-- slipway:progress ${run.run}.${run.attempt} ${job.replace(/\s/g, "_")} -->`;
  const body = `${progressComment({ progress: [...latest.values()], url })}\n${marker}`;
  if (comment) {
    // A comment that somebody deleted is not created again.
    if (body !== comment.body) await forge.editComment(comment.id, body);
    comment.body = body;
    return;
  }
  if (latest.size === 0) return;
  const others = await clearProgress(context, thread, async (owner) => owner.job === job || forge.hasEnded(owner));
  if (others > 0) return;
  await Promise.all(live.beforeCreate.map((prepare) => prepare(true)));
  if (latest.size > 0) live.comment = { id: (await forge.createComment(thread, body)).id, body };
}

async function removeIfUnused({ forge }: ActionContext, live: LiveComment): Promise<void> {
  if (live.latest.size > 0 || keeping.has(forge)) return;
  live.cancelTimer?.();
  liveComments.get(forge)?.delete(live.thread);
  await live.pendingRequest;
  if (live.comment) await forge.deleteComment(live.comment.id).catch(() => undefined);
}

function waitAtMost(clock: Clock, ms: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const cancelTimer = clock.after(ms, resolve);
    void work.finally(() => {
      cancelTimer();
      resolve();
    });
  });
}

type CommentOwner = RunId & { job: string };

/** By the marker, as the token, and so the author, may be a person's. A quoted copy does not start with the heading. */
function parseOwner({ body }: Comment): CommentOwner | undefined {
  const [, run, attempt, job] = MARKER.exec(body) ?? [];
  return job === undefined ? undefined : { run: Number(run), attempt: Number(attempt), job };
}

/** Deletes a thread's progress comments whose job is gone, and returns how many remain. */
export async function clearProgress(
  { forge }: ActionContext,
  thread: number,
  isGone: (owner: CommentOwner) => boolean | Promise<boolean>,
): Promise<number> {
  let remaining = 0;
  for (const comment of await forge.comments(thread)) {
    const owner = parseOwner(comment);
    if (owner && (await isGone(owner))) await forge.deleteComment(comment.id);
    else if (owner) remaining++;
  }
  return remaining;
}
