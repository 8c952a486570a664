import { traitsOf } from "../model/engine-traits.ts";
import { isKubernetesAddress, isTargeted, type PlanPart } from "../model/part.ts";
import type { ClusterPlan, StagePlan } from "../model/plan.ts";
import { Problem, type Finding } from "../model/problem.ts";
import { didYouMean } from "../spec/suggest.ts";
import type { ClusterRun, StageRun } from "./cluster-run.ts";

/** The stages that a part may concern. From now on, each plans only those of the targets that its engine can take. */
export function narrowTo({ cluster, stages }: ClusterRun, part: PlanPart | undefined): StageRun[] {
  if (!part) return stages;
  const known = stages.map(({ stage }) => stage.name);
  const unknown = part.stages.filter((name) => !known.includes(name));
  if (unknown.length > 0) {
    throw new Problem(
      unknown.map((name) => ({
        what: `--stage ${name} is no stage of ${cluster.name}.`,
        fix: didYouMean(name, known) ?? `Its stages are: ${known.join(", ")}.`,
      })),
    );
  }
  const named = stages.filter(({ stage }) => part.stages.length === 0 || part.stages.includes(stage.name));
  if (part.targets.length === 0) return named;
  for (const run of named) {
    const { targets: kind } = traitsOf(run.stage);
    run.targets = part.targets.filter((one) => kind === (isKubernetesAddress(one) ? "kubernetes" : "terraform"));
  }
  return named.filter(({ targets }) => targets?.length);
}

/** A stage's plan, or nothing when it has none of the targets. One that failed may have them. */
export function keepIfTargeted({ targets }: StageRun, plan: StagePlan): StagePlan | undefined {
  if (!targets || plan.kind === "failed") return plan;
  const isWanted = (address: string) => targets.some((target) => isTargeted(address, target));
  if (!addressesIn(plan).some(isWanted)) return undefined;
  if (plan.kind === "deferred") return { ...plan, preview: plan.preview.filter(({ address }) => isWanted(address)) };

  // An engine plans moves by themselves when the targets leave one out, and that plan would not be what was asked for.
  const left = plan.changes
    .flatMap(({ address, movedFrom = address }) => [movedFrom, address])
    .filter((one) => !isWanted(one));
  if (left.length === 0 || plan.changes.some(({ action }) => action !== "move")) return plan;
  const flags = left.map((address) => `--target ${address}`).join(" ");
  const summary = "Objects have moved, and a partial plan must include both ends of each move";
  return { kind: "failed", diagnostics: [{ summary, class: "permanent", fix: `Add ${flags}.` }] };
}

/** The part that a plan holds. A target that matches nothing is refused: an empty plan would pass for "nothing to do". */
export function resolvePart({ targets }: PlanPart, { cluster, stages }: ClusterPlan): PlanPart {
  const addresses = stages.flatMap(addressesIn);
  const unmatched = targets.filter((target) => !addresses.some((address) => isTargeted(address, target)));
  const explain = (target: string): Finding => ({
    what: `--target ${target} matches nothing in ${cluster}.`,
    fix: "Give the address as a plan shows it. A Helm release, a script, or a stage that cannot be planned yet takes only --stage. A plan with no flags, asked for where this one was, is of the whole cluster.",
  });
  if (unmatched.length > 0 && stages.every(({ kind }) => kind !== "failed")) throw new Problem(unmatched.map(explain));
  return { targets, stages: stages.map(({ name }) => name) };
}

/** Stages are torn down in reverse. One that is passed over may need what the part destroys, and could never follow. */
export function checkTeardownOrder({ stages, recorded }: ClusterRun, plan: ClusterPlan): void {
  let passedOver: string | undefined;
  for (const { stage, targets } of stages) {
    if (stage.state !== "absent" || recorded.gone.includes(stage.name)) continue;
    const planned = plan.stages.find(({ name }) => name === stage.name);
    if (passedOver !== undefined && planned?.kind === "planned" && planned.changes.length > 0) {
      throw new Problem({
        what: `This part would destroy objects of stage ${stage.name}, but stage ${passedOver} is torn down before it.`,
        fix: `Begin with --stage ${passedOver}, or give that stage \`state: abandoned\`.`,
      });
    }
    if (!planned || targets) passedOver ??= stage.name;
  }
}

function addressesIn(plan: StagePlan): string[] {
  if (plan.kind === "failed") return [];
  if (plan.kind === "deferred") return plan.preview.map(({ address }) => address);
  const changed = plan.changes.flatMap(({ address, movedFrom = address }) => [address, movedFrom]);
  return [...(plan.addresses ?? []), ...changed];
}
