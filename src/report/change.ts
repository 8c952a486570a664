import { changeKey, type Action, type Change } from "../model/change.ts";
import { truncate } from "./plain.ts";
import { formatCount, nonEmpty } from "./phrases.ts";

/** Riskiest first. */
const ACTION_LABELS: Record<Action, { sign: string; planned: string; done: string }> = {
  delete: { sign: "-", planned: "to delete", done: "deleted" },
  replace: { sign: "!", planned: "to replace", done: "replaced" },
  unrecognised: { sign: "!", planned: "unrecognised", done: "unrecognised" },
  forget: { sign: "!", planned: "to forget", done: "forgotten" },
  invoke: { sign: "!", planned: "to invoke", done: "invoked" },
  update: { sign: "~", planned: "to change", done: "changed" },
  create: { sign: "+", planned: "to add", done: "added" },
  import: { sign: "~", planned: "to import", done: "imported" },
  move: { sign: "~", planned: "to move", done: "moved" },
};
const BY_RISK = Object.keys(ACTION_LABELS) as Action[];
const byRisk = (a: Action, b: Action) => BY_RISK.indexOf(a) - BY_RISK.indexOf(b);

export function riskiestFirst<T extends { action: Action }>(changes: readonly T[]): T[] {
  return changes.toSorted((a, b) => byRisk(a.action, b.action));
}

export function countAction(changes: readonly { action: Action }[], action: Action): number {
  return changes.reduce((count, change) => count + Number(change.action === action), 0);
}

/** "1 to replace, 2 to add", or "1 replaced, 2 added". */
export function summariseCounts(changes: readonly { action: Action }[], tense: "planned" | "done" = "planned"): string {
  return [...new Set(changes.map(({ action }) => action))]
    .sort(byRisk)
    .map((action) => `${formatCount(countAction(changes, action))} ${ACTION_LABELS[action][tense]}`)
    .join(", ");
}

type HeadlineFields = Pick<
  Change<unknown>,
  "address" | "action" | "remnant" | "movedFrom" | "importing" | "createsFirst"
>;

/** The first line of a change in a diff: its sign, action and address, and any notes. */
export function changeHeadline(change: HeadlineFields, ...more: (string | false | undefined)[]): string {
  const notes = nonEmpty([
    change.remnant,
    change.movedFrom && `moved from ${truncate(change.movedFrom, 300)}`,
    change.importing && `imports ${truncate(change.importing, 100)}`,
    change.createsFirst && "create before destroy",
    change.action === "forget" && "not destroyed, but no longer managed",
    ...more,
  ]);
  const line = `${ACTION_LABELS[change.action].sign} ${change.action} ${truncate(change.address, 300)}`;
  return notes.length > 0 ? `${line}  # ${notes.join("; ")}` : line;
}

export function isListed(addresses: ReadonlySet<string>, change: Change<unknown>): boolean {
  return addresses.has(change.address) || addresses.has(changeKey(change));
}
