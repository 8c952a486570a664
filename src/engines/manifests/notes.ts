import { changeOf } from "../../kube/changes.ts";
import type { Change } from "../../model/change.ts";
import type { Inventory } from "./inventory.ts";
import { isOurs } from "./prune.ts";
import { touches, type Checked } from "./validate.ts";

const NAMED = 5;
const MAX_NOTES = 10;

export interface Remarked extends Checked {
  /** Why it is let go and not deleted. */
  kept?: string;
  /** Another cluster's stage, which applies it too. */
  sharedWith?: string;
}

function some(names: string[]): string {
  const more = names.length - NAMED;
  return names.slice(0, NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** One line for each remark, with the objects that it is made of. */
function grouped(steps: Remarked[], remarkOn: (step: Remarked) => string | false | undefined): string[] {
  const groups = new Map<string, string[]>();
  for (const step of steps) {
    const remark = remarkOn(step);
    if (remark)
      groups
        .set(remark, groups.get(remark) ?? [])
        .get(remark)
        ?.push(step.change.address);
  }
  return fewOf([...groups].map(([remark, addresses]) => `${remark}: ${some(addresses)}.`));
}

function fewOf(notes: string[]): string[] {
  const more = notes.length - MAX_NOTES;
  return more > 0 ? [...notes.slice(0, MAX_NOTES), `There are ${more} more like these.`] : notes;
}

function isKnown({ key, live }: Remarked, { entries }: Inventory): boolean {
  const entry = entries.get(key);
  return entry !== undefined && live !== undefined && isOurs(entry, live);
}

export function notesOn(steps: Remarked[], inventory: Inventory, warnings: Set<string>): string[] {
  const conflicts = steps.flatMap(({ change, conflicts = [] }) => {
    if (conflicts.length === 0) return [];
    const fields = some([...new Set(conflicts.map(({ field }) => field.replace(/^\./, "")))]);
    const managers = some([...new Set(conflicts.map(({ manager }) => manager))]);
    return `${change.address} takes ${fields} from ${managers}. If that is to keep control, leave it out of the manifest.`;
  });
  const adopts = (step: Remarked) => step.change.action === "update" && !isKnown(step, inventory);
  return [
    ...grouped(steps, ({ unvalidated }) => unvalidated && `Not server-validated, because ${unvalidated}`),
    ...fewOf(conflicts),
    ...grouped(steps, (step) => adopts(step) && "Already in the cluster, and from now on managed by this stage"),
    ...grouped(steps, ({ sharedWith }) => sharedWith && `Also applied by ${sharedWith}, which may change it back`),
    ...grouped(steps, ({ kept }) => kept && `Left in the cluster, because ${kept}`),
    ...fewOf([...warnings].sort().map((warning) => `The API server warns: ${warning}`)),
  ];
}

/** What somebody else did to objects that the stage had applied: deleted them, or took fields from it. */
export function driftIn(steps: Remarked[], inventory: Inventory, wasApplied: (key: string) => boolean): Change[] {
  return steps.flatMap((step) => {
    const { change, key, ref, live, conflicts = [] } = step;
    const target = { address: change.address, ref, live };
    if (change.action === "create") return !live && wasApplied(key) ? [changeOf(target, "delete")] : [];
    const fields = isKnown(step, inventory) ? conflicts.map(({ field }) => field) : [];
    const taken = fields.length > 0 ? change.attributes.filter((attribute) => touches(attribute, fields)) : [];
    const undone = taken.map((attribute) => ({ ...attribute, before: attribute.after, after: attribute.before }));
    return undone.length > 0 ? [changeOf(target, "update", undone)] : [];
  });
}
