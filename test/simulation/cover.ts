import { differing, SETTINGS, type ObjectChange } from "./cloud.ts";
import type { Allowance } from "./transcript.ts";

/**
 * The allowances that together make up a change: one for its action, and one for each setting that it writes.
 * `written` holds `KEY SETTING VALUE` for every setting that Slipway itself has written. With `changedOnly`, what a
 * replacement keeps as it is needs no allowance.
 */
export function findCover(
  change: ObjectChange,
  allowances: Allowance[],
  written: Set<string>,
  { changedOnly = false } = {},
): Allowance[] | undefined {
  const { key, action, before, after, script } = change;
  if (script) return findScriptCover(script.lines, allowances);
  const sameObject = (one: Allowance) => one.change.before?.id === before?.id;
  const creates = (one: Allowance) => one.change.action === "create" || one.change.action === "replace";
  const isProtected = key.endsWith("/core");
  const forAction = allowances.filter((one) => {
    if (action === "create") return creates(one);
    if (action === "update")
      return one.deferred ? one.change.action === "update" : sameObject(one) && one.change.action !== "delete";
    if (action === "replace" && before?.tainted && !isProtected && creates(one)) return true;
    return sameObject(one) && one.change.action === action && (!isProtected || one.allowDestroy);
  });
  const keepsRest = action === "update" || (action === "replace" && changedOnly);
  const settings = action === "delete" ? [] : keepsRest ? differing(change) : SETTINGS;
  // An update of the object that is being replaced carries over to the new one.
  const objects = [before?.id, ...forAction.map((one) => one.change.before?.id)];
  const forSettings = [
    ...forAction,
    ...allowances.filter(
      (one) => !one.deferred && one.change.action === "update" && objects.includes(one.change.before?.id),
    ),
  ];
  const allows = ({ change: approved, deferred }: Allowance, setting: (typeof SETTINGS)[number]) =>
    deferred ??
    (approved.after?.[setting] === after?.[setting] &&
      (action !== "update" ||
        approved.before?.[setting] === before?.[setting] ||
        written.has(`${key} ${setting} ${before?.[setting]}`)));
  const whole = forAction.find((one) => settings.every((setting) => allows(one, setting)));
  const parts = [forAction[0], ...settings.map((setting) => forSettings.find((one) => allows(one, setting)))];
  return whole ? [whole] : parts.every(Boolean) ? (parts as Allowance[]) : undefined;
}

/** Each line was in some plan, at least as often. */
function findScriptCover(lines: string[], allowances: Allowance[]): Allowance[] | undefined {
  const count = (line: string, among: string[] = []) => among.filter((one) => one === line).length;
  const allows = ({ change }: Allowance, line: string) => count(line, change.script?.lines) >= count(line, lines);
  const whole = allowances.find((one) => lines.every((line) => allows(one, line)));
  const parts = lines.map((line) => allowances.find((one) => allows(one, line)));
  return whole ? [whole] : parts.every(Boolean) ? (parts as Allowance[]) : undefined;
}
