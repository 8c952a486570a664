import { abbreviateList } from "../../kube/messages.ts";
import { memoize } from "../../lib/memoize.ts";
import { isInInventory } from "./drift.ts";
import type { Inventory } from "./inventory.ts";
import type { AnnotatedOperation } from "./operation.ts";

const MAX_NOTES = 10;

/** One line for each distinct note, listing the objects that it applies to. */
function groupByNote(
  operations: AnnotatedOperation[],
  noteFor: (operation: AnnotatedOperation) => string | false | undefined,
): string[] {
  const groups = new Map<string, string[]>();
  for (const operation of operations) {
    const note = noteFor(operation);
    if (note) memoize(groups, note, (): string[] => []).push(operation.change.address);
  }
  return limitNotes([...groups].map(([note, addresses]) => `${note}: ${abbreviateList(addresses)}.`));
}

function limitNotes(notes: string[]): string[] {
  const more = notes.length - MAX_NOTES;
  return more > 0 ? [...notes.slice(0, MAX_NOTES), `There are ${more} more like these.`] : notes;
}

export function buildPlanNotes(
  operations: AnnotatedOperation[],
  inventory: Inventory,
  warnings: Set<string>,
): string[] {
  const conflicts = operations.flatMap(({ change, conflicts = [] }) => {
    if (conflicts.length === 0) return [];
    const fields = abbreviateList([...new Set(conflicts.map(({ field }) => field.replace(/^\./, "")))]);
    const managers = abbreviateList([...new Set(conflicts.map(({ manager }) => manager))]);
    return `${change.address} takes over ${fields} from ${managers}. To leave a field to its current manager, remove it from the manifest.`;
  });
  const adopts = (operation: AnnotatedOperation) =>
    operation.change.action === "update" && !isInInventory(operation, inventory);
  return [
    ...groupByNote(
      operations,
      ({ notValidatedBecause }) => notValidatedBecause && `Not server-validated, because ${notValidatedBecause}`,
    ),
    ...limitNotes(conflicts),
    ...groupByNote(
      operations,
      (operation) => adopts(operation) && "Already in the cluster, and from now on managed by this stage",
    ),
    ...groupByNote(
      operations,
      ({ sharedWith }) => sharedWith && `Also applied by ${sharedWith}, which may change it back`,
    ),
    ...groupByNote(operations, ({ kept }) => kept && `Left in the cluster, because ${kept}`),
    ...limitNotes([...warnings].sort().map((warning) => `The API server warns: ${warning}`)),
  ];
}
