import { isVoid } from "../../gate/approvals.ts";
import { canonical } from "../../lib/digest.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Override } from "../../model/override.ts";
import { findingsOf, type Finding } from "../../model/problem.ts";
import { latestPlan } from "../../model/thread.ts";
import { overrideNotice } from "../../report/notice.ts";
import { overrideNote, reviewIssueText } from "../../report/override.ts";
import { markOverrideTold, setReviewIssue, startTelling } from "../../state/overrides.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { fetchRunState } from "../default-branch/stale-locks.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import { updateClusters } from "../update-clusters.ts";
import { commentOnce } from "./comment-once.ts";
import { refreshThread } from "./refresh-thread.ts";
import { findingsIfRefused } from "./rejections.ts";
import { resolvePull } from "./resolve-thread.ts";

/**
 * Gives each emergency and break-glass its issue for review, and tells the threads that it overtook. It goes by the
 * ledger as this run last saw it, so with none to tell it makes no request. Gives what could not be done.
 */
export async function reviewOverrides(context: ActionContext): Promise<Finding[]> {
  const snapshot = await context.ledger.read(Infinity);
  const findings: Finding[] = [];
  for (const name of snapshot.clusterNames()) {
    const untold = unlessThrown(() => snapshot.cluster(name))?.overrides?.filter(({ told }) => !told) ?? [];
    for (const seen of untold) findings.push(...(await reviewOverride(context, name, seen).catch(findingsOf)));
  }
  return findings;
}

async function reviewOverride(context: ActionContext, name: string, seen: Override): Promise<Finding[]> {
  const { forge, ledger } = context;
  const override = await takeOverTelling(context, name, seen);
  if (!override) return [];
  const tip = await fetchTip(context);
  const prefix = await fetchCommandPrefix(context, tip);
  const findings: Finding[] = [];
  const noteRefusal = (error: unknown) => void findings.push(...findingsIfRefused(error));

  const voided = override.kind === "break-glass" ? await findVoidedThreads(context, name) : [];
  const overtook = [...new Set([...override.overtook, ...voided])];
  const { title, body } = reviewIssueText(name, { ...override, overtook }, prefix);
  const text = { title, body: `${body}\n${reviewMarker(override)}` };
  if (override.issue !== undefined) await forge.editIssue(override.issue, text).catch(noteRefusal);
  const issue = override.issue ?? (await openReviewIssue(context, name, override, text));

  const frozenOn = (override.passed ?? []).flatMap((wait) => (wait.kind === "freeze" ? wait.thread : []));
  for (const thread of new Set([...overtook, ...frozenOn].concat(override.thread ?? []))) {
    const note = overrideNote(name, override, { thread, issue }, prefix);
    await commentOnce(forge, thread, `review-note ${override.id}`, note).catch(noteRefusal);
  }
  // The gate of an open pull request must not go on showing an approval that is void.
  for (const number of voided) {
    if ((await ledger.read(Infinity)).thread(number)?.kind !== "pull") continue;
    const pull = await forge.pull(number);
    if (pull.state === "open")
      await refreshThread(context, await resolvePull(context, pull, tip), tip).catch(noteRefusal);
  }
  await updateClusters(ledger, `Report the ${override.kind} in ${name}`, [name], (record) =>
    markOverrideTold(record, override),
  );
  return findings;
}

/** Of two runs that overlap, only one gets it. */
async function takeOverTelling(context: ActionContext, name: string, seen: Override): Promise<Override | undefined> {
  const { ledger, run } = context;
  const holderOf = ({ tellingBy }: Override) => canonical(tellingBy ?? null);
  const other = holderOf(seen) === canonical(run) ? undefined : seen.tellingBy;
  if (other && (await fetchRunState(context, other)) === "running") return undefined;
  return ledger.update(`Ask for a review of the ${seen.kind} in ${name}`, (snapshot) => {
    const record = snapshot.cluster(name);
    const now = record?.overrides?.find(({ id }) => id === seen.id);
    if (!record || !now || now.told || holderOf(now) !== holderOf(seen)) return { result: undefined };
    return { write: { clusters: [startTelling(record, now.id, run)] }, result: now };
  });
}

function reviewMarker({ id }: Override): string {
  return `<!-- slipway:review ${id} -->`;
}

/** A run may have opened it, and died before it could record that. */
async function openReviewIssue(
  { forge, ledger, notifier }: ActionContext,
  name: string,
  override: Override,
  text: { title: string; body: string },
): Promise<number> {
  const unrecorded = (await forge.botIssues()).find(({ body }) => body.trimEnd().endsWith(reviewMarker(override)));
  if (unrecorded) await forge.editIssue(unrecorded.number, text);
  const { number } = unrecorded ?? (await forge.createIssue(text));
  await updateClusters(ledger, `Review the ${override.kind} in ${name} on #${number}`, [name], (record) =>
    setReviewIssue(record, override.id, number),
  );
  notifier?.send(overrideNotice(name, override, number));
  return number;
}

/** The open pull requests, and the threads that wait for the cluster, whose plan of it a break-glass has voided. */
async function findVoidedThreads({ forge, ledger }: ActionContext, name: string): Promise<number[]> {
  const open = await forge.activePulls();
  ledger.follow(open);
  const snapshot = await ledger.read();
  return [...new Set([...open, ...(snapshot.cluster(name)?.threads ?? [])])].filter((number) => {
    const thread = unlessThrown(() => snapshot.thread(number));
    const plan = thread && latestPlan(thread, name);
    return plan !== undefined && isVoid(plan, snapshot);
  });
}
