import { limitNotes } from "../../kube/messages.ts";
import { abbreviateList } from "../../lib/abbreviate-list.ts";
import { describeField } from "../../kube/ownership/live-field.ts";
import { keepsItsFields } from "../../kube/ownership/managers.ts";
import { droppedFieldNotes, listWithHolders } from "../../kube/ownership/messages.ts";
import { memoize } from "../../lib/memoize.ts";
import type { Drafts } from "./drafts.ts";
import { isInInventory } from "./drift.ts";
import type { Inventory } from "./inventory.ts";
import type { AnnotatedOperation } from "./operation.ts";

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

function ownershipNotes({ change, ownership, putBack = [] }: AnnotatedOperation): string[] {
  if (!ownership || (change.action !== "update" && change.action !== "import")) return [];
  const staying = new Set(putBack.map(({ field }) => describeField(field)));
  return droppedFieldNotes(change.address, {
    removals: ownership.removals.filter(({ field }) => !staying.has(describeField(field))),
    left: [...ownership.left, ...putBack],
  });
}

export function buildPlanNotes(
  operations: AnnotatedOperation[],
  inventory: Inventory,
  foreign: Drafts["foreign"],
  warnings: Set<string>,
): string[] {
  const conflicts = operations.flatMap(({ change, live, conflicts = [] }) => {
    if (conflicts.length === 0) return [];
    const fields = abbreviateList([...new Set(conflicts.map(({ field }) => field.replace(/^\./, "")))]);
    const managers = abbreviateList([...new Set(conflicts.map(({ manager }) => manager))]);
    const isContested = live?.metadata.managedFields?.some(
      (entry) => keepsItsFields(entry) && conflicts.some(({ manager }) => manager === entry.manager),
    );
    const advice = isContested ? " To leave a field to a controller, remove it from the manifest." : "";
    return `${change.address} takes over ${fields} from ${managers}.${advice}`;
  });
  const adopts = (operation: AnnotatedOperation) =>
    operation.change.action === "update" && !isInInventory(operation, inventory);
  return [
    ...groupByNote(
      operations,
      ({ notValidatedBecause }) => notValidatedBecause && `Not server-validated, because ${notValidatedBecause}`,
    ),
    ...limitNotes(conflicts),
    ...limitNotes(operations.flatMap(ownershipNotes)),
    ...limitNotes(
      [...foreign].map(([address, { fields, why }]) => `${address} keeps ${listWithHolders(fields)}, because ${why}.`),
    ),
    ...groupByNote(
      operations,
      (operation) =>
        operation.change.action === "import" &&
        isInInventory(operation, inventory) &&
        "No value changes, but the fields that this stage manages do",
    ),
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
