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
import { readTextIfExists } from "./files.ts";
import { lockFolder } from "./folder-lock.ts";

/*
 * An engine reads its dependency lock file only from the root's folder. The repository's own file is changed only in
 * a disposable checkout. Where the repository has none, each stage keeps a private one, which is written to the folder
 * while a command starts and removed afterwards.
 */

export const LOCK_FILE = ".terraform.lock.hcl";
const PRIVATE_HEADER = "# Slipway put this file here for one command. It is safe to delete.\n";
const PIN_PREFIX = "provider ";

/** A private lock file that a killed run left behind does not count. */
export function readRepositoryLockFile(dir: string): string | undefined {
  const text = readTextIfExists(join(dir, LOCK_FILE));
  return text?.startsWith(PRIVATE_HEADER) ? undefined : text;
}

/** Keeps a private lock file in the folder until the returned function is called. Nothing when `signal` aborts first. */
export function usePrivateLockFile(dir: string, text: string, signal: AbortSignal): Promise<(() => void) | undefined> {
  return lockFolder(dir, signal, {
    shareKey: text,
    onAcquire: () => writePrivateLockFile(dir, text),
    onRelease: () => removePrivateLockFile(dir),
  });
}

export function writePrivateLockFile(dir: string, text: string): void {
  writeFileSync(join(dir, LOCK_FILE), PRIVATE_HEADER + text);
}

/** Returns its last content, which `init` may have changed. */
export function removePrivateLockFile(dir: string): string {
  const text = readTextIfExists(join(dir, LOCK_FILE)) ?? "";
  rmSync(join(dir, LOCK_FILE), { force: true });
  return text.replace(PRIVATE_HEADER, "");
}

export function parseProviderPins(lock: string): Pins {
  const pins: Pins = {};
  for (const block of findProviderBlocks(lock)) {
    const [version] = readAttribute(parseBlockBody(block), "version");
    if (version) pins[PIN_PREFIX + blockLabelOf(block)] = version;
  }
  return pins;
}

function findProviderBlocks(lock: string): HclItem[] {
  return parseHcl(lock).filter(({ name }) => name === "provider");
}

/** A lock file that holds the providers to their pinned versions. */
export function renderLockFile(pins: Pins): string {
  return Object.entries(pins)
    .filter(([name]) => name.startsWith(PIN_PREFIX))
    .map(([name, version]) => [name.slice(PIN_PREFIX.length), version].map((text) => JSON.stringify(text)))
    .map(([address, version]) => `provider ${address} {\n  version = ${version}\n}\n`)
    .join("");
}

/** The pins without those that, by the errors of `init`, the configuration rules out. */
export function dropRejectedPins(pins: Pins, initErrors: string): Pins {
  const rejections = initErrors.replace(/\s+/g, " ").matchAll(/locked (provider \S+) \S+ does not match configured/g);
  const rejected = new Set([...rejections].map(([, name]) => name));
  return Object.fromEntries(Object.entries(pins).filter(([name]) => !rejected.has(name)));
}

const CHECKSUM_MISMATCH = /package for (\S+) \S+ doesn't match any of the checksums/g;

/** Whether a read-only `init` reported that the lock file lacks a provider, or this platform's hashes. */
export function reportsIncompleteLockFile({ stdout, stderr }: Exit): boolean {
  const output = `${stdout} ${stderr}`.replace(/\s+/g, " ");
  return (
    /Provider dependency changes detected|Provider lock file not updated/.test(output) ||
    output.search(CHECKSUM_MISMATCH) >= 0
  );
}

/**
 * Prepares the repository's lock file for an `init` that may add to it. Its versions are kept, and pins are added for
 * providers that it lacks. An `h1:` hash covers one platform, so an entry that has only those loses them when they do
 * not match. `zh:` hashes cover every platform, so a mismatch with those stays an error.
 */
export function prepareLockFileForCompletion(dir: string, lock: string, pins: Pins, initErrors: string): void {
  const mismatched = new Set(
    [...initErrors.replace(/\s+/g, " ").matchAll(CHECKSUM_MISMATCH)].map(([, address]) => address),
  );
  let kept = lock;
  // From the last to the first, so that the offsets stay valid.
  for (const block of findProviderBlocks(lock).reverse()) {
    const hashes = parseBlockBody(block).find(({ name }) => name === "hashes");
    if (!hashes || !mismatched.has(blockLabelOf(block))) continue;
    const coversAllPlatforms = readLiterals(hashes.tokens).some((hash) => hash.startsWith("zh:"));
    if (!coversAllPlatforms) kept = kept.slice(0, hashes.start) + kept.slice(hashes.end);
  }
  const locked = parseProviderPins(lock);
  const lacking = Object.entries(pins).filter(([name]) => !Object.hasOwn(locked, name));
  // Removed first, since it may be a symlink to a file that other roots share.
  rmSync(join(dir, LOCK_FILE));
  writeFileSync(join(dir, LOCK_FILE), `${kept}\n${renderLockFile(Object.fromEntries(lacking))}`);
}
