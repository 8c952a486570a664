import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  blockLabelOf,
  parseBlockBody,
  parseHcl,
  readAttribute,
  readLiterals,
  type HclItem,
} from "../../lib/hcl/items.ts";
import type { Pins } from "../../model/plan.ts";
import type { Exit } from "../../model/shell.ts";
import { readText } from "./files.ts";
import { takeTurn } from "./turns.ts";

/*
 * An engine reads its dependency lock file only from the root's folder. The repository's own file is changed only in
 * a disposable checkout. Where the repository has none, each stage keeps a private one, which is written to the folder
 * while a command starts and removed afterwards.
 */

export const LOCK_FILE = ".terraform.lock.hcl";
const LENT = "# Slipway put this file here for one command. It is safe to delete.\n";
const PREFIX = "provider ";

/** A private lock file that a killed run left behind does not count. */
export function repositoryLock(dir: string): string | undefined {
  const text = readText(join(dir, LOCK_FILE));
  return text?.startsWith(LENT) ? undefined : text;
}

/** Keeps a private lock file in the folder until the returned function is called. Nothing when `signal` aborts first. */
export function lendLock(dir: string, text: string, signal: AbortSignal): Promise<(() => void) | undefined> {
  return takeTurn(dir, signal, { sharedAs: text, begin: () => putLock(dir, text), end: () => takeLock(dir) });
}

export function putLock(dir: string, text: string): void {
  writeFileSync(join(dir, LOCK_FILE), LENT + text);
}

/** Returns its last content, which `init` may have changed. */
export function takeLock(dir: string): string {
  const text = readText(join(dir, LOCK_FILE)) ?? "";
  rmSync(join(dir, LOCK_FILE), { force: true });
  return text.replace(LENT, "");
}

export function providerPins(lock: string): Pins {
  const pins: Pins = {};
  for (const block of findProviderBlocks(lock)) {
    const [version] = readAttribute(parseBlockBody(block), "version");
    if (version) pins[PREFIX + blockLabelOf(block)] = version;
  }
  return pins;
}

function findProviderBlocks(lock: string): HclItem[] {
  return parseHcl(lock).filter(({ name }) => name === "provider");
}

/** A lock file that holds the providers to their pinned versions. */
export function lockFor(pins: Pins): string {
  return Object.entries(pins)
    .filter(([name]) => name.startsWith(PREFIX))
    .map(([name, version]) => [name.slice(PREFIX.length), version].map((text) => JSON.stringify(text)))
    .map(([address, version]) => `provider ${address} {\n  version = ${version}\n}\n`)
    .join("");
}

/** The pins without those that, by the errors of `init`, the configuration rules out. */
export function pinsStillAllowed(pins: Pins, initErrors: string): Pins {
  const refusals = initErrors.replace(/\s+/g, " ").matchAll(/locked (provider \S+) \S+ does not match configured/g);
  const refused = new Set([...refusals].map(([, name]) => name));
  return Object.fromEntries(Object.entries(pins).filter(([name]) => !refused.has(name)));
}

const MISMATCH = /package for (\S+) \S+ doesn't match any of the checksums/g;

/** Whether a read-only `init` reported that the lock file lacks a provider, or this platform's hashes. */
export function isIncomplete({ stdout, stderr }: Exit): boolean {
  const said = `${stdout} ${stderr}`.replace(/\s+/g, " ");
  return /Provider dependency changes detected|Provider lock file not updated/.test(said) || said.search(MISMATCH) >= 0;
}

/**
 * Prepares the repository's lock file for an `init` that may add to it. Its versions are kept, and pins are added for
 * providers that it lacks. An `h1:` hash covers one platform, so an entry that has only those loses them when they do
 * not match. `zh:` hashes cover every platform, so a mismatch with those stays an error.
 */
export function completeLock(dir: string, lock: string, pins: Pins, initErrors: string): void {
  const mismatched = new Set([...initErrors.replace(/\s+/g, " ").matchAll(MISMATCH)].map(([, address]) => address));
  let kept = lock;
  // From the last to the first, so that the offsets stay valid.
  for (const block of findProviderBlocks(lock).reverse()) {
    const hashes = parseBlockBody(block).find(({ name }) => name === "hashes");
    if (!hashes || !mismatched.has(blockLabelOf(block))) continue;
    const coversAllPlatforms = readLiterals(hashes.tokens).some((hash) => hash.startsWith("zh:"));
    if (!coversAllPlatforms) kept = kept.slice(0, hashes.start) + kept.slice(hashes.end);
  }
  const locked = providerPins(lock);
  const lacking = Object.entries(pins).filter(([name]) => !Object.hasOwn(locked, name));
  // Removed first, since it may be a symlink to a file that other roots share.
  rmSync(join(dir, LOCK_FILE));
  writeFileSync(join(dir, LOCK_FILE), `${kept}\n${lockFor(Object.fromEntries(lacking))}`);
}
