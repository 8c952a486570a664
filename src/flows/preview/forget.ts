import { previewBranch } from "../../model/branches.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import { isRequested } from "../../model/preview.ts";
import { findingsOf, type Finding } from "../../model/problem.ts";
import { listPreviews, type RecordOfPreview } from "../../state/identity.ts";
import { isTornDown, withdrawPreview } from "../../state/preview.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { refreshThread } from "../threads/refresh-thread.ts";
import { findingsIfRefused } from "../threads/rejections.ts";
import { pullRef } from "../threads/review-context.ts";

/** Removes the branch, and last the record and the `/preview`, of each preview that is torn down and whose outcome is posted. */
export async function forgetTornDown(context: ActionContext, snapshot: LedgerSnapshot): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const record of listPreviews(snapshot).filter(isDoneWith))
    findings.push(...(await forgetPreview(context, record).catch(findingsOf)));
  return findings;
}

function isDoneWith(record: ClusterRecord): boolean {
  return isTornDown(record) && !record.unreported;
}

async function forgetPreview(context: ActionContext, { name, preview, issue }: RecordOfPreview): Promise<Finding[]> {
  const { repo, ledger, forge, branch } = context;
  // The pull request may have a later preview of that name by now.
  const isSame = (record?: ClusterRecord) => record?.preview?.requestedAt === preview.requestedAt && isDoneWith(record);
  const kept = await repo.tip(previewBranch(name));
  if (!isSame((await ledger.read()).cluster(name))) return [];
  if (kept !== undefined) await repo.deleteBranch(previewBranch(name), kept);
  if (issue !== undefined) await forge.closeIssue(issue);

  ledger.follow([preview.pull]);
  const pull = await forge.pull(preview.pull);
  const tip = pull.state === "open" && pull.baseBranch === branch ? await fetchTip(context) : undefined;
  const findings = tip ? await refreshThread(context, pullRef(pull, tip), tip).then(() => [], findingsIfRefused) : [];
  await ledger.update(`Forget ${name}`, (now) => {
    if (!isSame(now.cluster(name))) return { result: undefined };
    const thread = now.thread(preview.pull);
    const threads = thread && isRequested(thread, preview) ? [withdrawPreview(thread, preview.template)] : [];
    return { write: { forget: [name], threads }, result: undefined };
  });
  return findings;
}
