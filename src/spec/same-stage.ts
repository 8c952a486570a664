import { canonical } from "../lib/digest.ts";
import type { Stage } from "../model/cluster.ts";
import { traitsOf } from "../model/engine-traits.ts";

/** Whether an edited stage still manages the old one's objects. A state does not depend on its stage's name. */
export function managesSameObjects(stage: Stage, old: Stage): boolean {
  if (stage.engine.kind !== old.engine.kind) return false;
  const { state } = traitsOf(stage);
  return stage.name === old.name || (state !== undefined && canonical(state) === canonical(traitsOf(old).state));
}
