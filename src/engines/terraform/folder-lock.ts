import { readlinkSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { digestOf } from "../../lib/digest.ts";
import { isAlive } from "../../system/processes.ts";

const POLL_MS = 15;

export interface FolderLockOptions {
  /** Callers in this process that give the same key share the lock. Without a key, it is exclusive. */
  shareKey?: string;
  /** Run when the first of those that share the lock gets it, and when the last releases it. */
  onAcquire?: () => void;
  onRelease?: () => void;
}

const heldLocks = new Map<string, FolderLockOptions & { holders: number }>();

/**
 * Locks a folder against this user's other processes. Returns the function that releases it, which may be called
 * twice, or nothing when `signal` aborts first.
 */
export async function lockFolder(
  folder: string,
  signal: AbortSignal,
  options: FolderLockOptions = {},
): Promise<(() => void) | undefined> {
  const lockPath = join(tmpdir(), `slipway-turn-${digestOf([folder, process.getuid?.()])}`);
  for (; !signal.aborted; await sleep(POLL_MS)) {
    const held = heldLocks.get(folder);
    const acquired = held
      ? options.shareKey !== undefined && held.shareKey === options.shareKey
      : tryCreateLock(lockPath);
    if (!acquired) continue;
    const group = held ?? { ...options, holders: 0 };
    heldLocks.set(folder, group);
    group.holders++;
    let released = false;
    const release = () => {
      if (released) return;
      released = true;
      if (--group.holders > 0) return;
      heldLocks.delete(folder);
      try {
        group.onRelease?.();
      } finally {
        rmSync(lockPath, { force: true });
      }
    };
    try {
      if (!held) options.onAcquire?.();
    } catch (error) {
      release();
      throw error;
    }
    return release;
  }
  return undefined;
}

/** A symlink is made in one step, together with its content: the holder's pid. */
function tryCreateLock(lockPath: string): boolean {
  try {
    symlinkSync(String(process.pid), lockPath);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  try {
    const pid = Number(readlinkSync(lockPath));
    if (pid === process.pid || !isAlive({ pid })) rmSync(lockPath);
  } catch {
    // Its holder has just released it.
  }
  return false;
}
