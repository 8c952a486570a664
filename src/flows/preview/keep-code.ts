import type { ClusterLock } from "../../apply/cluster-lock.ts";
import { objectionBlockers, type Blocker } from "../../model/approval.ts";
import { previewBranch } from "../../model/branches.ts";
import { Problem } from "../../model/problem.ts";
import { checkPreviewStagesKept } from "../../safety/preview.ts";
import { renewPreview } from "../../state/preview.ts";
import type { ActionContext } from "../action-context.ts";
import type { PendingChanges } from "../default-branch/pending-changes.ts";

/** Before approved code runs in a preview, it becomes the code of its teardown, which a branch keeps. Gives why it may not. */
export async function keepPreviewCode(
  { repo, host }: ActionContext,
  clusterLock: ClusterLock,
  { cluster, target: { reservation } }: PendingChanges,
): Promise<Blocker[]> {
  const { name, previewOf, state } = cluster;
  if (!previewOf || !reservation || state !== "present") return [];
  const objections = checkPreviewStagesKept(cluster, clusterLock.record.preview?.created);
  if (objections.length > 0) return objectionBlockers(name, objections);

  const { base, head } = reservation;
  const branch = previewBranch(name);
  // With no workflow among its files, the push starts no run.
  const readme = `The teardown of ${name} runs ${head}, merged into ${base}. Slipway deletes this branch afterwards.\n`;
  const files = new Map([["README.md", new TextEncoder().encode(readme)]]);
  const message = `Keep the code of ${name}`;
  const pushed = await repo.commit({ branch, parent: await repo.tip(branch), keeps: [base, head], files, message });
  if (pushed.kind === "moved")
    throw new Problem({ what: `Somebody else is changing the branch ${branch}.`, fix: "The next run tries again." });
  if (pushed.kind === "protected") {
    const what = `The branch \`${branch}\`, which is to keep the code of its teardown, is protected (${pushed.reason}).`;
    const fix = `Let Slipway create, update and delete the branches \`${previewBranch("*")}\`.`;
    return objectionBlockers(name, [{ what, fix }]);
  }
  const change = { code: { base, head }, ttlMs: previewOf.ttlMs, renewedAt: host.clock.now() };
  await clusterLock.update(message, (record) => ({ record: renewPreview(record, change) }));
  return clusterLock.record.preview?.teardown
    ? [{ kind: "reservation-ended", cluster: name, pull: previewOf.pull }]
    : [];
}
