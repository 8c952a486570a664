import { canonical } from "../../lib/digest.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import { JUST_READ_MS, type LedgerSnapshot, type LedgerWrite } from "../../model/ledger.ts";
import type { Notice } from "../../model/notice.ts";
import { findingsOf, type Finding } from "../../model/problem.ts";
import type { ClusterResult } from "../../model/result.ts";
import { describeState } from "../../report/notice.ts";
import { forgetNotices, setNotified } from "../../state/notified.ts";
import type { ActionContext } from "../action-context.ts";
import { findNotableStates } from "./notable-states.ts";

/** Tells `notify-url` of each cluster whose state these results have changed. Gives warnings, and never throws. */
export async function sendNotices({ notifier, ledger }: ActionContext, results: ClusterResult[]): Promise<Finding[]> {
  if (!notifier || results.length === 0) return [];
  let notices: Notice[] = [];
  try {
    const seen = decideNotices(await ledger.read(JUST_READ_MS), results);
    // If they cannot be recorded they still go out: a repeat is better than silence.
    notices = seen.result;
    // Of two runs that overlap, only the one that records a state sends it.
    if (seen.write) notices = await ledger.update("Note what notify-url is told", (now) => decideNotices(now, results));
    return [];
  } catch (error) {
    return findingsOf(error).map(({ what, fix }) => ({ what: `Notifications could not be recorded. ${what}`, fix }));
  } finally {
    for (const notice of notices) notifier.send(notice);
  }
}

function decideNotices(snapshot: LedgerSnapshot, results: ClusterResult[]): { write?: LedgerWrite; result: Notice[] } {
  const before = snapshot.notified();
  let notified = before;
  const notices: Notice[] = [];
  for (const result of results) {
    const { name: cluster, thread: number } = result;
    const record = unlessThrown(() => snapshot.cluster(cluster));
    const told = notified.notified.filter((one) => one.cluster === cluster);
    const states = findNotableStates(result, record, told);
    if (states.length + told.length === 0) continue;
    notified = setNotified(notified, cluster, states);
    const kind = number === undefined ? undefined : unlessThrown(() => snapshot.thread(number))?.kind;
    const thread = number === undefined ? undefined : { number, kind: kind ?? "issue" };
    for (const { event } of states.filter((one) => !told.some((other) => canonical(other) === canonical(one))))
      notices.push({ event, cluster, ...describeState(event, result, record), thread });
  }
  return { write: canonical(notified) === canonical(before) ? undefined : { notified }, result: notices };
}

/** The last thing that a step does. */
export async function finishNotices({ notifier, ledger }: ActionContext): Promise<void> {
  const lost = (await notifier?.finish()) ?? [];
  if (lost.length === 0) return;
  // The notifier has warned of them already.
  await ledger
    .update("Note what did not reach notify-url", (snapshot) => ({
      write: { notified: forgetNotices(snapshot.notified(), lost) },
      result: undefined,
    }))
    .catch(() => undefined);
}
