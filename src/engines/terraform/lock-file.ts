import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Pins } from "../../model/plan.ts";
import type { Exit } from "../../model/shell.ts";
import { readText } from "./files.ts";
import { bodyOf, itemsIn, labelOf, literalsOf } from "./hcl.ts";
import { takeTurn } from "./turns.ts";

/*
 * An engine reads its dependency lock file from the root's folder and nowhere else. The repository's own is only
 * ever changed in a checkout that is thrown away. Where there is none, a stage keeps a private one, and lends it to the folder while a command starts.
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

const MISMATCH = /package for (\S+) \S+ doesn't match any of the checksums/g;

/** What a read-only `init` says of a lock file that lacks a provider, or this platform's hashes. */
export function isIncomplete({ stdout, stderr }: Exit): boolean {
  const said = `${stdout} ${stderr}`.replace(/\s+/g, " ");
  return /Provider dependency changes detected|Provider lock file not updated/.test(said) || said.search(MISMATCH) >= 0;
}

/**
 * Readies the repository's lock file for an `init` that may add to it. Every version in it holds, and so does a pin
 * for a provider that it lacks. `h1:` hashes are each of one platform, so an entry that has no others loses them when
 * they do not match. `zh:` hashes cover every platform, so a mismatch with those stays an error.
 */
export function completeLock(dir: string, lock: string, pins: Pins, initErrors: string): void {
  const mismatched = new Set([...initErrors.replace(/\s+/g, " ").matchAll(MISMATCH)].map(([, address]) => address));
  const kept = lock.replace(/^provider\s+"([^"]+)"\s*\{[^}]*\}/gm, (entry, address: string) =>
    mismatched.has(address) && !entry.includes('"zh:') ? entry.replace(/hashes\s*=\s*\[[^\]]*\]/, "") : entry,
  );
  const locked = providerPins(lock);
  const lacking = Object.entries(pins).filter(([name]) => !Object.hasOwn(locked, name));
  // Not through a symlink, which other roots may share.
  rmSync(join(dir, LOCK_FILE));
  writeFileSync(join(dir, LOCK_FILE), `${kept}\n${lockFor(Object.fromEntries(lacking))}`);
}
