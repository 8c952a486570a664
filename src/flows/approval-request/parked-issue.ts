import { digestOf } from "../../lib/digest.ts";
import type { Issue } from "../../model/forge.ts";
import { JUST_READ_MS, type ClusterRecord } from "../../model/ledger.ts";
import { hasSucceeded, type ClusterResult } from "../../model/result.ts";
import { parkedIssueText, type ListedCluster } from "../../report/parked.ts";
import { newClusterRecord } from "../../state/cluster.ts";
import { setListedIn } from "../../state/reporting.ts";
import type { ActionContext } from "../action-context.ts";
import { updateClusters } from "../update-clusters.ts";
import { reopenIfNeeded } from "./cluster-issue.ts";
import { findDiffering, recordsOf, wasLeftDue } from "./differing-clusters.ts";
import { readIssueUnlessGone } from "../threads/rejections.ts";

/*
 * A merged pull request is closed, so a cluster that is parked on one would drop out of sight. One issue names them
 * all, so that requests do not grow with their number. It is no thread: approvals stay on the pull requests.
 */

const MARKER = /\s*<!-- slipway:parked \S+ -->\s*$/;

/** A cluster issue keeps its own cluster in sight, but cannot say that the spec is gone. */
function belongsInList({ record, hasNoSpec }: ListedCluster): boolean {
  return record.issue === undefined || hasNoSpec === true;
}

/** What a round of a sweep came to. `triedAgain` has the clusters that its next round takes up. */
interface SweepRound {
  results: ClusterResult[];
  triedAgain: string[];
}

/** A sweep: every cluster that it leaves different from git is named in an open issue, whoever has closed that. */
export async function keepIssuesOpen(context: ActionContext, { results, triedAgain }: SweepRound): Promise<void> {
  const { forge, ledger } = context;
  const open = await forge.botIssues();
  const records = recordsOf(await ledger.read());
  const left = results.filter(wasLeftDue).map(({ name }) => name);
  // The next round asks about the rest of a partial apply.
  const takenUp = triedAgain.concat(results.filter((one) => one.part && hasSucceeded(one)).map(({ name }) => name));
  // Once listed, it stays so while it is tried again. A change that was merged only now has a run of its own.
  const isStuck = ({ record: { name, parked, listedIn, unfinished, lock, waiting }, hasNoSpec }: ListedCluster) =>
    hasNoSpec ??
    parked ??
    listedIn ??
    (left.includes(name) || (unfinished && !lock && !waiting && !takenUp.includes(name)));
  const unrecorded = left.filter((name) => records.every((record) => record.name !== name)).map(newClusterRecord);
  const stuck = (await findDiffering(context, [...records, ...unrecorded])).filter(isStuck);
  for (const { name, issue } of stuck.flatMap((one) => (belongsInList(one) ? [] : one.record))) {
    if (issue !== undefined && !open.some(({ number }) => number === issue))
      await reopenIfNeeded(context, name, await forge.issue(issue));
  }

  const listed = stuck.filter(belongsInList);
  const existing = open.filter(({ body }) => MARKER.test(body)).map(({ number }) => number);
  const known = [...new Set([...records.flatMap(({ listedIn }) => listedIn ?? []), ...existing])].sort((a, b) => a - b);
  const number = listed.length > 0 ? await openList(context, known[0], listed) : undefined;
  for (const other of known.filter((one) => one !== number)) await forge.closeIssue(other);
  const wanted = (record: ClusterRecord) => (listed.some((one) => one.record === record) ? number : undefined);
  const moved = new Map(records.filter((one) => one.listedIn !== wanted(one)).map((one) => [one.name, wanted(one)]));
  if (moved.size === 0) return;
  await updateClusters(ledger, "List the parked clusters", [...moved.keys()], (record) =>
    setListedIn(record, moved.get(record.name)),
  );
  // Another run may have applied one of them meanwhile, and found it in no list.
  await updateParkedIssue(context, []);
}

async function openList(context: ActionContext, known: number | undefined, listed: ListedCluster[]): Promise<number> {
  const { forge, run, job, host } = context;
  const issue = known === undefined ? undefined : await readIssueUnlessGone(context, known);
  if (issue) {
    await rewriteList(context, issue, listed, { open: true });
    return issue.number;
  }
  const { title, body } = parkedIssueText(listed);
  const marker = `<!-- slipway:parked ${digestOf([run, job, host.clock.now()])} -->`;
  return (await forge.createIssue({ title, body: `${body}\n${marker}` })).number;
}

/** Any other run: takes the clusters that match again off the list, and says what became of those in `workedOn`. */
export async function updateParkedIssue(context: ActionContext, workedOn: string[]): Promise<void> {
  const { forge, ledger } = context;
  const isListed = ({ listedIn }: ClusterRecord) => listedIn !== undefined;
  if (!recordsOf(await ledger.read(JUST_READ_MS)).some(isListed)) return;
  const records = recordsOf(await ledger.read()).filter(isListed);
  const listed = (await findDiffering(context, records)).filter(belongsInList);
  const done = records.filter((one) => listed.every(({ record }) => record !== one)).map(({ name }) => name);
  const outdated = records.filter(({ name }) => done.includes(name) || workedOn.includes(name));
  for (const number of new Set(outdated.flatMap(({ listedIn }) => listedIn ?? []))) {
    const left = listed.filter(({ record }) => record.listedIn === number);
    const issue = await readIssueUnlessGone(context, number);
    if (issue && left.length > 0) await rewriteList(context, issue, left, {});
    else if (issue?.open) await forge.closeIssue(number);
  }
  if (done.length === 0) return;
  await updateClusters(ledger, `Take ${done.join(", ")} off the list of parked clusters`, done, (record) =>
    setListedIn(record, undefined),
  );
}

async function rewriteList({ forge }: ActionContext, issue: Issue, listed: ListedCluster[], state: { open?: true }) {
  const { title, body } = parkedIssueText(listed);
  const isSame = issue.body.replace(MARKER, "").replaceAll("\r\n", "\n").trim() === body.trim();
  if (isSame && (issue.open || !state.open)) return;
  await forge.editIssue(issue.number, { title, body: `${body}\n<!-- slipway:parked ${issue.number} -->`, ...state });
}
