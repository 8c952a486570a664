import { linkSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Runs `work` while no other process holds the lock file. A lock whose holder has died is taken over. */
export async function withLock(file, work) {
  while (!take(file)) {
    if (isAbandoned(file)) await breakAbandoned(file);
    else await sleep(100);
  }
  try {
    return await work();
  } finally {
    rmSync(file, { force: true });
  }
}

/** A link appears whole or not at all, so a lock is never seen without its holder's pid. */
function take(file) {
  const claim = `${file}.${process.pid}`;
  writeFileSync(claim, String(process.pid));
  try {
    linkSync(claim, file);
    return true;
  } catch (error) {
    if (error.code === "EEXIST") return false;
    throw error;
  } finally {
    rmSync(claim);
  }
}

function isAbandoned(file) {
  try {
    process.kill(Number(readFileSync(file, "utf8")), 0);
    return false;
  } catch (error) {
    return error.code === "ESRCH";
  }
}

/** Under a lock of its own, or a second waiter could remove the lock that the first has just taken. */
function breakAbandoned(file) {
  return withLock(`${file}.break`, () => {
    if (isAbandoned(file)) rmSync(file, { force: true });
  });
}
