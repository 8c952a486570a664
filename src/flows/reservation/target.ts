import { basisOf, readInputDigest, readInputs } from "../../inputs/read-inputs.ts";
import type { Digest } from "../../lib/digest.ts";
import { previewBranch } from "../../model/branches.ts";
import type { Cluster } from "../../model/cluster.ts";
import { listObserved, type InputBasis } from "../../model/inputs.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import { Problem } from "../../model/problem.ts";
import type { Repo } from "../../model/repo.ts";
import type { Target } from "../../model/reservation.ts";
import { withTeardown } from "../../spec/to-preview.ts";
import { isTargetApplied, wasTakenFrom } from "../../state/reservation.ts";
import { isConverged } from "../../state/status.ts";

/** The one place that says what a cluster is to match: the tip, or the pull request that has reserved it. */
export async function findTarget(repo: Repo, record: ClusterRecord | undefined, tip: string): Promise<Target> {
  if (!record?.reservation) return { commit: tip, base: tip };
  const { name, reservation, preview } = record;
  const { pull, base, head } = reservation;
  const isThere = (await repo.fetchCommit(base)) && (await repo.fetchCommit(head));
  const merged = isThere ? await repo.merge(base, head) : undefined;
  if (merged && "commit" in merged) return { commit: merged.commit, base, reservation };
  throw new Problem({
    what: `#${pull} has reserved ${name} for a commit that is gone from the repository.`,
    fix: preview
      ? `Restore the branch ${previewBranch(name)}, or before its first apply, comment \`/preview cancel\`.`
      : `Comment \`/apply\` there again, or \`/unlock ${name}\`.`,
  });
}

export interface TargetInputs {
  target: Target;
  /** Missing when the target has no valid spec of that name. */
  cluster?: Cluster;
  inputs: Digest;
}

export async function readTarget(
  repo: Repo,
  name: string,
  tip: string,
  record: ClusterRecord | undefined,
  basis: InputBasis = { observed: listObserved(record) },
): Promise<TargetInputs> {
  const target = await findTarget(repo, record, tip);
  const { cluster, digest: inputs } = await readInputs(await repo.tree(target.commit), name, basis);
  // A template at the tip is the spec of no cluster.
  if (cluster?.previewOf && !record?.preview) return { target, inputs };
  return { target, cluster: cluster && withTeardown(cluster, record?.preview), inputs };
}

/**
 * Whether a cluster has all that one with `target` must wait for: the same pull request's changes if that has any for
 * it, and else those of the default branch.
 */
export async function hasCaughtUp(
  repo: Repo,
  name: string,
  { tip, target }: { tip: string; target?: Target },
  snapshot: LedgerSnapshot,
): Promise<boolean> {
  const record = snapshot.cluster(name);
  const digestAt = (commit: string) => readInputDigest(repo, commit, name, basisOf({ name }, snapshot));
  const [theirs, ours] = [record?.reservation, target?.reservation];
  if (wasTakenFrom(ours, name, snapshot)) return false;
  if (record && theirs && theirs.pull === ours?.pull) return isTargetApplied(record);
  const atTip = await digestAt(tip);
  if (isConverged(record, atTip)) return true;
  return (
    record !== undefined && theirs !== undefined && isTargetApplied(record) && (await digestAt(theirs.base)) === atTip
  );
}
