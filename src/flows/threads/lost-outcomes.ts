import { distinctBy } from "../../lib/distinct.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { RunId } from "../../model/forge.ts";
import type { LedgerSnapshot, UnreportedOutcome } from "../../model/ledger.ts";
import type { Finding } from "../../model/problem.ts";
import { clearUnreported, takeOverUnreported } from "../../state/reporting.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchRunState } from "../default-branch/stale-locks.ts";
import { updateClusters } from "../update-clusters.ts";
import { outcomeText } from "./outcome-text.ts";
import { findingsIfRefused } from "./rejections.ts";

const runKey = ({ run, attempt }: RunId) => `${run}.${attempt}`;

/** Posts the outcomes of applies whose run ended between the unlock and the comment. Gives what could not be posted. */
export async function postLostOutcomes(
  context: ActionContext,
  snapshot: LedgerSnapshot,
  prefix: string,
): Promise<Finding[]> {
  const { ledger, run } = context;
  const outcomesOf = (name: string) => unlessThrown(() => snapshot.cluster(name))?.unreported ?? [];
  const names = snapshot.clusterNames().filter((name) => outcomesOf(name).length > 0);
  const owners = names.flatMap(outcomesOf).map(({ by }) => by);
  const findings: Finding[] = [];
  for (const owner of distinctBy(owners, runKey)) {
    if ((await fetchRunState(context, owner)) === "running") continue;
    const isLost = ({ by }: UnreportedOutcome) => runKey(by) === runKey(owner);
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
    const posted = new Set(lost.map(({ result }) => result.applyId));
    await updateClusters(ledger, `Report the outcomes of run ${owner.run}`, names, (record) =>
      clearUnreported(record, ({ result }) => posted.has(result.applyId)),
    );
  }
  return findings;
}

async function postOnce({ forge }: ActionContext, number: number, lost: UnreportedOutcome[], prefix: string) {
  const own = lost.filter(({ threads }) => threads.includes(number));
  const { body, converged } = outcomeText(number, own, { prefix, url: own[0]?.url });
  if (!(await forge.comments(number)).some((comment) => comment.body.includes(converged)))
    await forge.createComment(number, body);
}
