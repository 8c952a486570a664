import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { HAS_PROC, isAlive, listGroupMembers, identifyProcess, sendSignal, type ProcessRef } from "./processes.ts";

/** How long a read-only child may take to end after its SIGINT. */
const GRACE_MS = 2000;
/** Without `/proc`, a command's background job cannot be told from a tool that is still saving its work. */
const WAIT_WITHOUT_PROC_MS = 60_000;
const POLL_MS = 20;
const RECORD_SUFFIX = ".child.json";
/** Sends SIGINT to `$2`, unless the file `$1` was there already. A full disk, with no file, must not prevent it. */
const INTERRUPT_ONCE = 'set -C; if true >"$1" || [ ! -e "$1" ]; then kill -s INT -- "$2"; fi; exit 0';

/** Saved to a file, so that the post step can stop the child gracefully if this process dies. */
export interface ChildRecord {
  version: 1;
  self: ProcessRef;
  parent: ProcessRef;
  mutates: boolean;
  /** It is `sh` with a user's command line. */
  commandLine: boolean;
}

export function recordChild(dir: string, pid: number, kind: Pick<ChildRecord, "mutates" | "commandLine">): ChildRecord {
  const child: ChildRecord = {
    version: 1,
    self: identifyProcess(pid),
    parent: identifyProcess(process.pid),
    ...kind,
  };
  rmSync(interruptedPath(dir, child), { force: true });
  saveRecord(dir, child);
  return child;
}

export function removeChildRecord(dir: string, child: ChildRecord): void {
  for (const file of [recordPath(dir, child), interruptedPath(dir, child)]) rmSync(file, { force: true });
}

/**
 * Sends a child its one SIGINT, and waits until it has ended. A program is signalled alone, since it must stop its own
 * plugins in order. `sh` does not forward signals, so for a command line the whole group is signalled, as by Ctrl-C.
 */
export async function stopChild(dir: string, child: ChildRecord): Promise<void> {
  const { pid } = child.self;
  await interruptOnce(interruptedPath(dir, child), child.commandLine ? -pid : pid);
  if (!child.mutates) {
    await waitUntil(() => !isAlive(child.self) && !(child.commandLine && isGroupBusy(pid)), GRACE_MS);
    sendSignal(-pid, "SIGKILL");
  }
  await waitUntil(() => !isAlive(child.self));
  if (child.mutates && child.commandLine) {
    await waitUntil(() => !isGroupBusy(pid), HAS_PROC ? Infinity : WAIT_WITHOUT_PROC_MS);
    sendSignal(-pid, "SIGTERM");
  }
}

/**
 * A second SIGINT makes an engine quit without saving its state, so whoever creates `mark` sends the only one. A
 * detached shell takes both steps, since this process may be killed between them.
 */
async function interruptOnce(mark: string, target: number): Promise<void> {
  try {
    const args = ["-c", INTERRUPT_ONCE, "sh", mark, String(target)];
    const [code] = (await once(
      spawn("/bin/sh", args, { env: {}, stdio: "ignore", detached: true }),
      "exit",
    )) as unknown[];
    if (code === 0) return;
  } catch {
    // No process could be started, so this one has to do it.
  }
  try {
    writeFileSync(mark, "", { flag: "wx" });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return;
  }
  sendSignal(target, "SIGINT");
}

/** For the post step: stops the children that a dead process left running. */
export async function stopOrphanedChildren(dir: string): Promise<void> {
  const orphans = readChildRecords(dir).filter((child) => !isAlive(child.parent));
  await Promise.all(
    orphans.map(async (child) => {
      if (isAlive(child.self) || outlivesItsShell(child)) await stopChild(dir, child);
      removeChildRecord(dir, child);
    }),
  );
}

/** A pid is not reused while its group has members, so if a process has that pid, the group is not ours. */
function outlivesItsShell({ commandLine, self }: ChildRecord): boolean {
  return commandLine && !isAlive({ pid: self.pid }) && isGroupBusy(self.pid);
}

/** Background jobs of `sh` ignore SIGINT, so there is no point in waiting for them. */
function isGroupBusy(group: number): boolean {
  return sendSignal(-group, 0) && (!HAS_PROC || listGroupMembers(group).some((member) => !member.ignoresInterrupt));
}

async function waitUntil(done: () => boolean, limitMs = Infinity): Promise<void> {
  const end = performance.now() + limitMs;
  while (!done() && performance.now() < end) await sleep(POLL_MS);
}

function readChildRecords(dir: string): ChildRecord[] {
  const names = unlessMissingSync(() => readdirSync(dir)) ?? [];
  return names
    .filter((name) => name.endsWith(RECORD_SUFFIX))
    .flatMap((name) => unlessMissingSync(() => JSON.parse(readFileSync(join(dir, name), "utf8")) as ChildRecord) ?? [])
    .filter((child) => child.version === 1 && child.self.pid > 1);
}

function unlessMissingSync<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

function saveRecord(dir: string, child: ChildRecord): void {
  const file = recordPath(dir, child);
  try {
    writeFileSync(`${file}.new`, JSON.stringify(child), { mode: 0o600 });
    renameSync(`${file}.new`, file);
  } catch {
    // A full disk must not keep a running child from being supervised or interrupted.
  }
}

function recordPath(dir: string, child: ChildRecord): string {
  return join(dir, `${child.self.pid}${RECORD_SUFFIX}`);
}

function interruptedPath(dir: string, child: ChildRecord): string {
  return join(dir, `${child.self.pid}.interrupted`);
}
