import type { ChangeEnding } from "../../model/change-ending.ts";
import type { ApplyOperation, ApplyProgressTracker, ExpectedChange } from "./apply-progress.ts";
import { memberOf } from "./json.ts";
import type { StateResourceJson } from "./plan-format.ts";

/** The objects that the state holds after an apply, by address. */
export type StateObjects = Map<string, StateResourceJson[]>;

export function indexStateObjects(resources: StateResourceJson[]): StateObjects {
  const objects: StateObjects = new Map();
  for (const resource of resources) objects.set(resource.address, [...(objects.get(resource.address) ?? []), resource]);
  return objects;
}

/** What became of each change that was begun and not completed. `state` is missing when it is unread or out of date. */
export function describeUnfinished(
  expected: ExpectedChange[],
  progress: ApplyProgressTracker,
  state: StateObjects | undefined,
): Record<string, ChangeEnding> {
  const endings = expected.flatMap((change): [string, ChangeEnding][] => {
    if (progress.completed.has(change.key)) return [];
    // A move, an import and a forget have no events, so only the state tells.
    if (change.steps.length === 0)
      return !state && progress.started.size > 0 ? [[change.key, { outcome: "unknown" }]] : [];
    if (!progress.started.has(change.key)) return [];
    const objects = state && (state.get(change.address) ?? []);
    return [[change.key, describeEnding(change, progress.operationsOf(change), objects)]];
  });
  return Object.fromEntries(endings);
}

function describeEnding(
  change: ExpectedChange,
  operations: ApplyOperation[],
  objects: StateResourceJson[] | undefined,
): ChangeEnding {
  const [create, destroy] = ["create", "delete"].map((action) => operations.find((one) => one.action === action));
  const running = operations.some(({ state }) => state === "running");
  const createsFirst = create !== undefined && destroy !== undefined && operations[0] === create;
  const oldIsGone = create !== undefined && destroy?.state === "done";

  // Provisioners run on an object that exists, so a creation that failed after they began has left one.
  let created = create?.state === "done" || (create?.state === "failed" && create.provisioned === true);
  let tainted = created && create?.state === "failed";
  let deposed = createsFirst && created && destroy.state !== "running";
  if (objects && create && create.state !== "waiting") {
    const current = objects.find((object) => !object.deposed_key);
    const isOld = ({ values }: StateResourceJson) => change.id === undefined || memberOf(values, "id") === change.id;
    // When a creation that comes first leaves nothing, the engine makes the old object the current one again.
    deposed = createsFirst && objects.some((object) => object.deposed_key && isOld(object));
    created = current !== undefined && (!createsFirst || deposed);
    tainted = created && current?.tainted === true;
  }

  const outcome = tainted ? "tainted" : running ? "unknown" : "failed";
  if (oldIsGone) return { outcome, oldObject: "destroyed" };
  return deposed && created ? { outcome, oldObject: "deposed" } : { outcome };
}
