import { canonical } from "../../lib/digest.ts";
import { memoize } from "../../lib/memoize.ts";
import type { Comment, Forge, Review } from "../../model/forge.ts";
import { JUST_READ_MS, type LedgerSnapshot } from "../../model/ledger.ts";
import type { ActionContext } from "../action-context.ts";
import type { ThreadRef } from "../work.ts";

/** A thread's comments and reviews. */
export interface ThreadListing {
  at: number;
  /** Read before them, so that a comment which it names and the list lacks was really deleted. */
  snapshot: LedgerSnapshot;
  comments: Comment[];
  reviews: Review[];
}

/** A run has one forge. By thread number: its latest listing. */
const byRun = new WeakMap<Forge, Map<number, ThreadListing>>();
const listingsOf = (forge: Forge) => memoize(byRun, forge, () => new Map<number, ThreadListing>());

/** For this long a listing may be used again. What is said after it starts a run of its own. */
const FRESH_MS = 10_000;

export async function listThread(context: ActionContext, threadRef: ThreadRef): Promise<ThreadListing> {
  const snapshot = await context.ledger.read(JUST_READ_MS);
  return listAfter(context, threadRef, snapshot);
}

export function findFreshListing({ forge, host }: ActionContext, { number }: ThreadRef): ThreadListing | undefined {
  const listing = listingsOf(forge).get(number);
  return listing && host.clock.now() - listing.at < FRESH_MS ? listing : undefined;
}

/** After a plan. New commands are run in their order among the reviews, so then those are listed anew too. */
export async function listThreadAgain(context: ActionContext, threadRef: ThreadRef): Promise<ThreadListing> {
  const snapshot = await context.ledger.read(Infinity);
  const earlier = findFreshListing(context, threadRef);
  if (!earlier) return listAfter(context, threadRef, snapshot);
  const comments = await context.forge.comments(threadRef.number);
  return canonical(comments) === canonical(earlier.comments)
    ? earlier
    : listAfter(context, threadRef, snapshot, comments);
}

async function listAfter(
  { forge, host }: ActionContext,
  { number, kind }: ThreadRef,
  snapshot: LedgerSnapshot,
  listed?: Comment[],
): Promise<ThreadListing> {
  const [comments, reviews] = await Promise.all([
    listed ?? forge.comments(number),
    kind === "pull" ? forge.reviews(number) : [],
  ]);
  const listing = { at: host.clock.now(), snapshot, comments, reviews };
  listingsOf(forge).set(number, listing);
  return listing;
}
