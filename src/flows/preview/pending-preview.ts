import type { ThreadAuthorization } from "../../gate/authorize-apply.ts";
import { digestOf } from "../../lib/digest.ts";
import type { Blocker } from "../../model/approval.ts";
import { isTeardown, type Cluster } from "../../model/cluster.ts";
import type { ClusterRecord } from "../../model/ledger.ts";
import type { Reservation } from "../../model/reservation.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchTipRules } from "../default-branch/tip-rules.ts";
import { issueRef, pullRef } from "../threads/review-context.ts";

/**
 * A preview answers only to its pull request, whose plan of it showed all of it. No commit of the default branch waits
 * for it. Its teardown answers to nobody, until it has a cluster issue.
 */
export async function findPreviewChanges(
  context: ActionContext,
  { cluster, tip }: { cluster: Cluster; tip: string },
  { pull, authors, edits, at }: Reservation,
  issue: number | undefined,
) {
  const pulls = isTeardown(cluster) ? [] : [{ threadRef: pullRef(await context.forge.pull(pull), tip), edits }];
  const token = digestOf(["teardown", cluster.name, at]);
  return {
    rules: { ...(await fetchTipRules(context, cluster, tip, [authors])), soakMs: undefined },
    pulls,
    upstream: [],
    carried: [],
    issue: {
      threadRef: issue === undefined ? undefined : issueRef(issue, authors, tip),
      authors,
      edits: { token, digest: token, head: edits.head, files: [] },
    },
  };
}

/** `/approve` starts a preview whatever `apply` says, and nothing soaks for it. Its teardown may delete what it created. */
export function authorizePreview(
  authorization: ThreadAuthorization,
  cluster: Cluster,
  record: ClusterRecord | undefined,
): ThreadAuthorization {
  const blockers = authorization.blockers.filter(({ kind }) => kind !== "needs-apply");
  const common = { ...authorization, skipSoak: true };
  if (!isTeardown(cluster)) {
    // Under `approvals: 0`, a thread with no plan lacks nothing.
    const isUnapproved = blockers.length + authorization.approvedPlans.length === 0;
    return { ...common, blockers: isUnapproved ? [{ kind: "not-planned" }] : blockers };
  }
  const needsIssue = record?.needsUnlock !== undefined && record.issue === undefined;
  return {
    ...common,
    blockers: needsIssue ? withStoppedTeardown(cluster, blockers) : blockers,
    mayDelete: record?.preview?.created,
  };
}

/** The cause of a teardown's cluster issue comes first. */
export function withStoppedTeardown({ name, previewOf }: Cluster, blockers: Blocker[]): Blocker[] {
  return previewOf ? [{ kind: "teardown-stopped", cluster: name, pull: previewOf.pull }, ...blockers] : blockers;
}
