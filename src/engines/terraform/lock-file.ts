import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Pins } from "../../model/plan.ts";
import { readText } from "./files.ts";
import { bodyOf, itemsIn, labelOf, literalsOf } from "./hcl.ts";
import { takeTurn } from "./turns.ts";

/*
 * An engine reads its dependency lock file from the root's folder and nowhere else. The repository's own is only
 * ever read. Where there is none, a stage keeps a private one, and lends it to the folder while a command starts.
 */

export const LOCK_FILE = ".terraform.lock.hcl";
const LENT = "# Slipway put this file here for one command. It is safe to delete.\n";
const PREFIX = "provider ";

/** One that a killed run left behind is not the repository's. */
export function repositoryLock(dir: string): string | undefined {
  const text = readText(join(dir, LOCK_FILE));
  return text?.startsWith(LENT) ? undefined : text;
}

export function lendLock(dir: string, text: string, signal: AbortSignal): Promise<(() => void) | undefined> {
  return takeTurn(dir, signal, { sharedAs: text, begin: () => putLock(dir, text), end: () => takeLock(dir) });
}

export function putLock(dir: string, text: string): void {
  writeFileSync(join(dir, LOCK_FILE), LENT + text);
}

/** Removes a lent lock file, and returns what it had become. */
export function takeLock(dir: string): string {
  const text = readText(join(dir, LOCK_FILE)) ?? "";
  rmSync(join(dir, LOCK_FILE), { force: true });
  return text.replace(LENT, "");
}

export function providerPins(lock: string): Pins {
  const pins: Pins = {};
  for (const block of itemsIn(lock).filter(({ name }) => name === "provider")) {
    const [version] = literalsOf(bodyOf(block).find(({ name }) => name === "version")?.tokens ?? []);
    if (version) pins[PREFIX + labelOf(block)] = version;
  }
  return pins;
}

/** A lock file that holds the providers to their pinned versions. */
export function lockFor(pins: Pins): string {
  return Object.entries(pins)
    .filter(([name]) => name.startsWith(PREFIX))
    .map(([name, version]) => [name.slice(PREFIX.length), version].map((text) => JSON.stringify(text)))
    .map(([address, version]) => `provider ${address} {\n  version = ${version}\n}\n`)
    .join("");
}

/** The pins less those that `init` has said the configuration rules out. */
export function pinsStillAllowed(pins: Pins, initErrors: string): Pins {
  const refusals = initErrors.replace(/\s+/g, " ").matchAll(/locked (provider \S+) \S+ does not match configured/g);
  const refused = new Set([...refusals].map(([, name]) => name));
  return Object.fromEntries(Object.entries(pins).filter(([name]) => !refused.has(name)));
}
