import type { ApprovedPlan } from "../../model/approval.ts";
import type { ClusterPlan, Pins } from "../../model/plan.ts";

export function pinsOf({ stages }: ClusterPlan<unknown>): Record<string, Pins> {
  return Object.fromEntries(stages.flatMap((stage) => (stage.kind === "failed" ? [] : [[stage.name, stage.pins]])));
}

/** By stage. Later layers win. */
export function mergePins(...layers: Record<string, Pins>[]): Record<string, Pins> {
  const pins = new Map<string, Pins>();
  for (const [stage, stagePins] of layers.flatMap((layer) => Object.entries(layer))) {
    pins.set(stage, { ...pins.get(stage), ...stagePins });
  }
  return Object.fromEntries(pins);
}

/** The pins that carry over to a new plan. The engine's own is not among them: it follows the machine, or the spec. */
export function carryOverPins(...layers: Record<string, Pins>[]): Record<string, Pins> {
  const withoutEnginePin = (pins: Pins) =>
    Object.fromEntries(Object.entries(pins).filter(([name]) => name.includes(" ")));
  return Object.fromEntries(
    Object.entries(mergePins(...layers)).map(([stage, pins]) => [stage, withoutEnginePin(pins)]),
  );
}

/** The versions in a fresh plan that are neither approved nor the ones that were last applied. */
export function findMovedPins(stage: string, fresh: Pins, approvedPlans: ApprovedPlan[], applied: Pins = {}) {
  const approved = approvedPlans.map(({ plan }) => pinsOf(plan)[stage] ?? {});
  return Object.entries(fresh).flatMap(([name, now]) => {
    const versions = approved.flatMap((pins) => pins[name] ?? pinOfOtherEngine(name, pins));
    const last = versions.at(-1);
    return last === undefined || versions.includes(now) || applied[name] === now ? [] : [{ name, approved: last, now }];
  });
}

/** Going from one of the two engines to the other changes the pin's name, and is a change of version all the same. */
function pinOfOtherEngine(name: string, pins: Pins): string[] {
  const other = { tofu: "terraform", terraform: "tofu" }[name];
  return other && pins[other] ? [`${other} ${pins[other]}`] : [];
}
