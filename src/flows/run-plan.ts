import { interrupted } from "../apply/converge-cluster.ts";
import type { ClusterPlan } from "../model/plan.ts";
import { findingsOf, Problem } from "../model/problem.ts";
import type { Checkout } from "../model/repo.ts";
import type { ClusterResult } from "../model/result.ts";
import { inputsAt } from "../plan/edits.ts";
import { atSite } from "../plan/site.ts";
import { Halt } from "../retry/attempts.ts";
import { checkoutName, type Hub } from "./hub.ts";
import { planAt, resultOfPlan, type Drafted } from "./plan.ts";
import type { PlanJob } from "./work.ts";

/** Plans one cluster in a checkout of its own. It takes no lock, and writes nothing to GitHub or the ledger. */
export async function runPlan(
  hub: Hub,
  name: string,
  job: PlanJob,
): Promise<{ result: ClusterResult; drafted?: Drafted }> {
  const { repo, host } = hub;
  const checkouts: Checkout[] = [];
  const checkOut = async (commit: string, folder: string) => {
    const checkout = await repo.checkout(commit, folder);
    checkouts.push(checkout);
    return checkout.dir;
  };
  try {
    const commit = await commitOf(hub, job);
    const { cluster } = await inputsAt(await repo.tree(commit), name);
    if (!cluster) throw new Problem({ what: `No valid spec names ${name}.`, fix: "Run `slipway validate`." });
    let checksRoot: Promise<string> | undefined;
    const checks = { commands: job.checks, root: () => (checksRoot ??= checkOut(job.checksAt, `checks-${name}`)) };
    const place = {
      host,
      cluster,
      root: await checkOut(commit, checkoutName(name)),
      phase: "plan",
      pins: job.pins,
      known: job.known,
    } as const;
    const { result, drafted } = await atSite(place, (site) => planAt(site, { ...job, checks }));
    return { result: { ...result, commit: job.head ?? job.base }, drafted };
  } catch (error) {
    if (error instanceof Halt) return { result: interrupted(name, error) };
    const drafted = failedDraft(name, error);
    return { result: resultOfPlan(drafted.plan, job.protection), drafted };
  } finally {
    await Promise.all(checkouts.map((checkout) => checkout.remove()));
  }
}

async function commitOf({ repo }: Hub, { base, head, checksAt }: PlanJob): Promise<string> {
  for (const commit of [base, head ?? base, checksAt]) {
    if (!(await repo.obtain(commit))) {
      throw new Problem({ what: `The commit ${commit} is gone from the repository.`, fix: "Plan again." });
    }
  }
  const merged = head === undefined ? { commit: base } : await repo.merge(base, head);
  if ("commit" in merged) return merged.commit;
  throw new Problem({ what: `${merged.conflicts.join(", ")} cannot be merged.`, fix: "Resolve the conflict." });
}

/** A cluster that could not be planned at all still stands in the comment, as failed. */
export function failedDraft(cluster: string, error: unknown): Drafted {
  const diagnostics = findingsOf(error).map(({ what, fix, at }) => ({ summary: what, fix, at }));
  const plan: ClusterPlan<string> = {
    cluster,
    stages: [{ kind: "failed", name: "plan", diagnostics }],
    objections: [],
    warnings: [],
  };
  return { plan, view: {} };
}
