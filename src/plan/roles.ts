import { matchesAny } from "../lib/pattern.ts";
import { builtInRole } from "../model/built-in-roles.ts";
import { ROLES, type Change } from "../model/change.ts";
import type { Stage } from "../model/cluster.ts";
import { traitsOf } from "../model/engine-traits.ts";

/**
 * The spec's `roles` come first, then what the engine or the table says. A pattern such as `module.workers.*` does not
 * make a volume inside that module into a node group, which would lift its protection.
 */
export function withRoles<T extends Pick<Change, "address" | "type" | "role">>(
  changes: T[],
  stage?: Pick<Stage, "engine">,
): T[] {
  const named = stage ? traitsOf(stage).roles : {};
  return changes.map((change) => {
    const known = change.role ?? builtInRole(change.type);
    const given = ROLES.find((role) => matchesAny(named[role] ?? [], change.address));
    const role = given === "node-group" ? (known ?? given) : (given ?? known);
    return role ? { ...change, role } : change;
  });
}
