import { changeKey, type Action, type Change } from "../model/change.ts";
import { cut } from "./plain.ts";
import { number, present } from "./words.ts";

/** Riskiest first. */
const WORDS: Record<Action, { sign: string; planned: string; done: string }> = {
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
const BY_RISK = Object.keys(WORDS) as Action[];

export function riskiestFirst<T extends { action: Action }>(changes: readonly T[]): T[] {
  return BY_RISK.flatMap((action) => changes.filter((change) => change.action === action));
}

export function countOf(changes: readonly { action: Action }[], action: Action): number {
  return changes.reduce((count, change) => count + Number(change.action === action), 0);
}

/** "1 to replace, 2 to add", or "1 replaced, 2 added". */
export function tally(changes: readonly { action: Action }[], tense: "planned" | "done" = "planned"): string {
  return BY_RISK.map((action) => ({ action, count: countOf(changes, action) }))
    .filter(({ count }) => count > 0)
    .map(({ action, count }) => `${number(count)} ${WORDS[action][tense]}`)
    .join(", ");
}

type Named = Pick<Change<unknown>, "address" | "action" | "remnant" | "movedFrom" | "importing" | "createsFirst">;

/** The line that opens a change in a diff. */
export function headline(change: Named, ...more: (string | false | undefined)[]): string {
  const remarks = present([
    change.remnant,
    change.movedFrom && `moved from ${cut(change.movedFrom, 300)}`,
    change.importing && `imports ${cut(change.importing, 100)}`,
    change.createsFirst && "create before destroy",
    change.action === "forget" && "not destroyed, but no longer managed",
    ...more,
  ]);
  const line = `${WORDS[change.action].sign} ${change.action} ${cut(change.address, 300)}`;
  return remarks.length > 0 ? `${line}  # ${remarks.join("; ")}` : line;
}

export function isAmong(addresses: ReadonlySet<string>, change: Change<unknown>): boolean {
  return addresses.has(change.address) || addresses.has(changeKey(change));
}
