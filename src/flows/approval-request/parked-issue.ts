import { digestOf } from "../../lib/digest.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Issue } from "../../model/forge.ts";
import { JUST_READ_MS, type ClusterRecord, type LedgerSnapshot } from "../../model/ledger.ts";
import { parkedIssueText } from "../../report/parked.ts";
import { readClusters } from "../../spec/discover.ts";
import { namesOf } from "../../spec/rules.ts";
import { setListedIn } from "../../state/reporting.ts";
import { stateOf } from "../../state/status.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { updateClusters } from "../update-clusters.ts";
import { reopenIfNeeded } from "./cluster-issue.ts";

/*
 * A merged pull request is closed, so a cluster that is parked on one would drop out of sight. One issue names them
 * all, so that requests do not grow with their number. It is no thread: approvals stay on the pull requests.
 */

const MARKER = /\s*<!-- slipway:parked \S+ -->\s*$/;

function recordsOf(snapshot: LedgerSnapshot): ClusterRecord[] {
  return snapshot.clusterNames().flatMap((name) => unlessThrown(() => snapshot.cluster(name)) ?? []);
}

/** Once listed, it stays so while it is tried again. */
function belongsInList(record: ClusterRecord): boolean {
  const isStuck = record.parked !== undefined || (record.listedIn !== undefined && stateOf(record) !== "converged");
  return isStuck && record.issue === undefined;
}

/** A sweep: every parked cluster is named in an open issue, whoever has closed it. */
export async function keepIssuesOpen(context: ActionContext): Promise<void> {
  const { forge, ledger, repo } = context;
  const { clusters, broken } = await readClusters(await repo.tree(await fetchTip(context)));
  const specified = new Set(clusters.flatMap(namesOf));
  const open = await forge.botIssues();
  const records = recordsOf(await ledger.read());
  const current = records.filter(({ name }) => specified.has(name) || broken.length > 0);
  for (const { name, issue, parked } of current) {
    if (parked && issue !== undefined && !open.some(({ number }) => number === issue))
      await reopenIfNeeded(context, name, await forge.issue(issue));
  }

  const listed = current.filter(belongsInList);
  const existing = open.filter(({ body }) => MARKER.test(body)).map(({ number }) => number);
  const known = [...new Set([...records.flatMap(({ listedIn }) => listedIn ?? []), ...existing])].sort((a, b) => a - b);
  const number = listed.length > 0 ? await openList(context, known[0], listed) : undefined;
  for (const other of known.filter((one) => one !== number)) await forge.closeIssue(other);
  const wanted = (record: ClusterRecord) => (listed.includes(record) ? number : undefined);
  const moved = new Map(records.filter((one) => one.listedIn !== wanted(one)).map((one) => [one.name, wanted(one)]));
  if (moved.size === 0) return;
  await updateClusters(ledger, "List the parked clusters", [...moved.keys()], (record) =>
    setListedIn(record, moved.get(record.name)),
  );
  // Another run may have applied one of them meanwhile, and found it in no list.
  await updateParkedIssue(context, []);
}

async function openList(context: ActionContext, known: number | undefined, listed: ClusterRecord[]): Promise<number> {
  const { forge, run, job, host } = context;
  const issue = known === undefined ? undefined : await readUnlessGone(context, known);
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
  const isOutdated = (record: ClusterRecord) =>
    record.listedIn !== undefined && (!belongsInList(record) || workedOn.includes(record.name));
  if (!recordsOf(await ledger.read(JUST_READ_MS)).some(isOutdated)) return;
  const records = recordsOf(await ledger.read());
  for (const number of new Set(records.filter(isOutdated).flatMap(({ listedIn }) => listedIn ?? []))) {
    const left = records.filter((record) => record.listedIn === number && belongsInList(record));
    const issue = await readUnlessGone(context, number);
    if (issue && left.length > 0) await rewriteList(context, issue, left, {});
    else if (issue?.open) await forge.closeIssue(number);
  }
  const done = records.filter((record) => isOutdated(record) && !belongsInList(record)).map(({ name }) => name);
  if (done.length === 0) return;
  await updateClusters(ledger, `Take ${done.join(", ")} off the list of parked clusters`, done, (record) =>
    setListedIn(record, undefined),
  );
}

async function rewriteList({ forge }: ActionContext, issue: Issue, listed: ClusterRecord[], state: { open?: true }) {
  const { title, body } = parkedIssueText(listed);
  const isSame = issue.body.replace(MARKER, "").replaceAll("\r\n", "\n").trim() === body.trim();
  if (isSame && (issue.open || !state.open)) return;
  await forge.editIssue(issue.number, { title, body: `${body}\n<!-- slipway:parked ${issue.number} -->`, ...state });
}

/** Somebody may have deleted it. */
function readUnlessGone({ forge }: ActionContext, number: number): Promise<Issue | undefined> {
  return forge.issue(number).catch((error: unknown) => {
    if (error instanceof Error && "status" in error && [404, 410].includes(Number(error.status))) return undefined;
    throw error;
  });
}
