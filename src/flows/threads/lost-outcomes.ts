import { distinctBy } from "../../lib/distinct.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { RunId } from "../../model/forge.ts";
import type { LedgerSnapshot, UnreportedOutcome } from "../../model/ledger.ts";
import type { Finding } from "../../model/problem.ts";
import { clearUnreported, takeOverUnreported } from "../../state/reporting.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchRunState } from "../default-branch/stale-locks.ts";
import { changeClusters } from "../update-clusters.ts";
import { convergedMarker } from "./outcome-marker.ts";
import { outcomeText } from "./outcome-text.ts";
import { findingsIfRefused } from "./rejections.ts";

const runKey = ({ run, attempt }: RunId) => `${run}.${attempt}`;

/** Posts the outcomes of applies whose run ended between the unlock and the comment. Gives what could not be posted. */
export async function postLostOutcomes(
  context: ActionContext,
  snapshot: LedgerSnapshot,
  { prefix, isSweep }: { prefix: string; isSweep?: boolean },
): Promise<Finding[]> {
  const { ledger, run } = context;
  const outcomesOf = (name: string) => unlessThrown(() => snapshot.cluster(name))?.unreported ?? [];
  const names = snapshot.clusterNames().filter((name) => outcomesOf(name).length > 0);
  const owners = names.flatMap(outcomesOf).map(({ by }) => by);
  const findings: Finding[] = [];
  for (const owner of distinctBy(owners, runKey)) {
    if (runKey(owner) === runKey(run)) continue;
    const isLost = ({ by }: UnreportedOutcome) => runKey(by) === runKey(owner);
    const message = `Report the outcomes of run ${owner.run}`;
    const clear = (posted: UnreportedOutcome[]) =>
      changeClusters(names, (record) =>
        clearUnreported(record, ({ result }) => posted.some((one) => one.result.applyId === result.applyId)),
      );
    const seen = names.flatMap(outcomesOf).filter(isLost);
    if (await isOnlyCommentPosted(context, seen)) {
      if (isSweep) await ledger.update(message, clear(seen));
      else ledger.updateLater(message, clear(seen));
      continue;
    }
    if ((await fetchRunState(context, owner)) === "running") continue;
    // Of two runs that overlap, only one takes them over.
    const lost = await ledger.update(`Take over the outcomes of run ${owner.run}`, (now) => {
      const records = names.flatMap((name) => now.cluster(name) ?? []).filter((one) => one.unreported?.some(isLost));
      return {
        write: { clusters: records.map((record) => takeOverUnreported(record, isLost, run)) },
        result: records.flatMap(({ unreported = [] }) => unreported.filter(isLost)),
      };
    });
    for (const number of new Set(lost.flatMap(({ threads }) => threads)))
      findings.push(...(await postOnce(context, number, lost, prefix).then(() => [], findingsIfRefused)));
    for (const { issue } of lost) if (issue !== undefined) await context.forge.closeIssue(issue);
    await ledger.update(message, clear(lost));
  }
  return findings;
}

/** A run that had only one comment to post does not spend a push on saying that it has. */
async function isOnlyCommentPosted(context: ActionContext, outcomes: UnreportedOutcome[]): Promise<boolean> {
  const [number, other] = new Set(outcomes.flatMap(({ threads }) => threads));
  if (number === undefined || other !== undefined || outcomes.some(({ issue }) => issue !== undefined)) return false;
  return isPosted(context, number, outcomes).catch(() => false);
}

async function isPosted({ forge }: ActionContext, number: number, outcomes: UnreportedOutcome[]): Promise<boolean> {
  const marker = convergedMarker(outcomes.map(({ result }) => result)).trim();
  return (await forge.comments(number)).some(({ body }) => body.includes(marker));
}

async function postOnce(context: ActionContext, number: number, lost: UnreportedOutcome[], prefix: string) {
  const own = lost.filter(({ threads }) => threads.includes(number));
  if (await isPosted(context, number, own)) return;
  await context.forge.createComment(number, outcomeText(number, own, { prefix, url: own[0]?.url }));
}
