import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../model/problem.ts";

const LOCK_TIMEOUT_MS = 60_000;

/**
 * Runs `work` while no other process does. The lock is a folder with one file, named for its holder. A folder can be
 * renamed only onto an empty one, and clearing a dead holder's file can never remove a live holder's.
 */
export async function withFolderLock<T>(lock: string, work: () => T): Promise<T> {
  const holder = `${process.pid}@${encodeURIComponent(hostname())}@${randomUUID()}`;
  const candidate = `${lock}-${randomUUID()}`;
  fs.mkdirSync(candidate, { recursive: true });
  fs.writeFileSync(join(candidate, holder), "");
  try {
    const giveUpAt = Date.now() + LOCK_TIMEOUT_MS;
    while (!tryAcquire(candidate, lock)) {
      if (Date.now() > giveUpAt) {
        throw new Problem({ what: "Another process holds the local ledger.", fix: `If none runs, remove ${lock}.` });
      }
      for (const other of fs.readdirSync(lock).filter(isHolderDead)) fs.rmSync(join(lock, other), { force: true });
      await sleep(5 + Math.random() * 20);
    }
    return work();
  } finally {
    fs.rmSync(join(lock, holder), { force: true });
    fs.rmSync(candidate, { recursive: true, force: true });
  }
}

function tryAcquire(candidate: string, lock: string): boolean {
  try {
    fs.renameSync(candidate, lock);
    return true;
  } catch (error) {
    if (["ENOTEMPTY", "EEXIST"].includes((error as NodeJS.ErrnoException).code ?? "")) return false;
    throw error;
  }
}

function isHolderDead(holder: string): boolean {
  const [pid, host] = holder.split("@");
  if (host !== encodeURIComponent(hostname())) return false;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
