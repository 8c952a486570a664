import { readlinkSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { digestOf } from "../../lib/digest.ts";
import { isAlive } from "../../system/processes.ts";

const POLL_MS = 15;

export interface Turn {
  /** Callers in this process that give the same key share the lock. Without a key, it is exclusive. */
  sharedAs?: string;
  /** Run when the first of those that share the lock gets it, and when the last releases it. */
  begin?: () => void;
  end?: () => void;
}

const current = new Map<string, Turn & { users: number }>();

/**
 * Locks a folder against this user's other processes. Returns the function that releases it, which may be called
 * twice, or nothing when `signal` aborts first.
 */
export async function takeTurn(
  folder: string,
  signal: AbortSignal,
  turn: Turn = {},
): Promise<(() => void) | undefined> {
  const claim = join(tmpdir(), `slipway-turn-${digestOf([folder, process.getuid?.()])}`);
  for (; !signal.aborted; await sleep(POLL_MS)) {
    const held = current.get(folder);
    const mayGo = held ? turn.sharedAs !== undefined && held.sharedAs === turn.sharedAs : tryClaim(claim);
    if (!mayGo) continue;
    const group = held ?? { ...turn, users: 0 };
    current.set(folder, group);
    group.users++;
    let over = false;
    const release = () => {
      if (over) return;
      over = true;
      if (--group.users > 0) return;
      current.delete(folder);
      try {
        group.end?.();
      } finally {
        rmSync(claim, { force: true });
      }
    };
    try {
      if (!held) turn.begin?.();
    } catch (error) {
      release();
      throw error;
    }
    return release;
  }
  return undefined;
}

/** A symlink is made in one step, together with its content: the holder's pid. */
function tryClaim(claim: string): boolean {
  try {
    symlinkSync(String(process.pid), claim);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  try {
    const pid = Number(readlinkSync(claim));
    if (pid === process.pid || !isAlive({ pid })) rmSync(claim);
  } catch {
    // Its holder has just released it.
  }
  return false;
}
