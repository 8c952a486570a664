import type { Pins } from "./plan.ts";

/** Starts the name of a pin that says what was fetched for a module. It holds no space, so it never carries over. */
export const MODULE_SOURCE_PIN = "module-source/";

export function splitFetchedModules(pins: Pins = {}): { fetched: Pins; versions: Pins } {
  const pick = (fetched: boolean) =>
    Object.fromEntries(Object.entries(pins).filter(([name]) => name.startsWith(MODULE_SOURCE_PIN) === fetched));
  return { fetched: pick(true), versions: pick(false) };
}
