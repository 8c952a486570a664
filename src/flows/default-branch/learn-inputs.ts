import { toObservation, type SeenReads } from "../../inputs/observe.ts";
import { basisOf, readInputs } from "../../inputs/read-inputs.ts";
import { redigest } from "../../inputs/redigest.ts";
import { canonical } from "../../lib/digest.ts";
import { listObserved, type ObservedInputs } from "../../model/inputs.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import { hasConverged } from "../../model/result.ts";
import type { ApplyEnding } from "../../state/finish-apply.ts";
import { learnInputs } from "../../state/inputs.ts";
import { isConverged } from "../../state/status.ts";
import type { ActionContext } from "../action-context.ts";
import { updateClusters } from "../update-clusters.ts";
import type { ResultWithRequest, WorkResult } from "../work.ts";
import type { PendingChanges } from "./pending-changes.ts";

const union = (a: string[] = [], b: string[] = []) => [...new Set([...a, ...b])].sort();

/**
 * Adds to the ending of an apply what it read, with its digests made anew. One that converged replaces what earlier
 * plans read. What applies read is kept, because a provisioner runs only now and then.
 */
export async function learnFromApply<Ending extends ApplyEnding & { pending: PendingChanges }>(
  { repo }: ActionContext,
  ending: Ending,
  { record, snapshot, seen }: { record: ClusterRecord; snapshot: LedgerSnapshot; seen?: SeenReads },
): Promise<Ending> {
  const { result, target, pending, threads = [] } = ending;
  if (!seen || !target) return ending;
  const tree = await repo.tree(target.commit);
  const converged = hasConverged(result);
  const sawAll = converged && !seen.unavailable && seen.tooBroad.length === 0;
  // Terraform calls `file()` again during the apply, which must not keep such a file for good.
  const byApplyAlone = seen.apply.filter((path) => !seen.plan.includes(path));
  const observed: ObservedInputs = {
    plan: sawAll ? seen.plan : union(record.observed?.plan, seen.plan),
    apply: union(record.observed?.apply, byApplyAlone).filter((path) => !converged || tree.files.has(path)),
  };
  const [from, to] = [{ observed: listObserved(record) }, { observed: listObserved({ observed }) }];
  const { digest: inputs } = await readInputs(tree, record.name, to);
  const commits = [record.since, record.converged?.commit];
  const isSame = canonical(from) === canonical(to);
  const earlier =
    converged || isSame
      ? undefined
      : await redigest(repo, record.name, record.converged?.inputs, { commits, from, to });
  const said = threads.flatMap((number) => basisOf(record, snapshot, snapshot.thread(number)).observed);
  return {
    ...ending,
    result: { ...result, observation: toObservation(seen, [...from.observed, ...said]) },
    target: { ...target, inputs },
    pending: { ...pending, inputs },
    learnt: { observed, digests: { converged: earlier?.inputs } },
  };
}

/** A plan of the tip found nothing to change, so what it read is as the cluster has it. */
export async function learnFromCleanPlan(
  { repo, ledger }: ActionContext,
  { result: { name }, planData, approvalRequest: { tip } }: ResultWithRequest,
  recorded: WorkResult,
): Promise<WorkResult> {
  const { observation } = planData ?? {};
  if (!observation) return recorded;
  const said = { ...recorded, result: { ...recorded.result, observation } };
  if (observation.learnt.length === 0) return said;
  const [seen, tree] = [(await ledger.read()).cluster(name), await repo.tree(tip)];
  const digestOn = async (observed?: ObservedInputs) =>
    (await readInputs(tree, name, { observed: listObserved({ observed }) })).digest;
  if (!seen?.since || seen.lock || seen.parked || !isConverged(seen, await digestOn(seen.observed))) return recorded;
  if (!(await repo.fetchCommit(seen.since)) || !(await repo.isAncestor(seen.since, tip))) return recorded;
  const read = observation.files.filter((path) => tree.files.has(path));
  const observed = { plan: union(seen.observed?.plan, read), apply: seen.observed?.apply ?? [] };
  const digests = { converged: await digestOn(observed), since: tip };
  await updateClusters(ledger, `Learn what ${name} reads`, [name], (record) =>
    canonical(record) === canonical(seen) ? learnInputs(record, observed, digests) : undefined,
  );
  return said;
}
