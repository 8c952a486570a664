import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { HAS_PROC, isAlive, membersOf, refOf, send, type ProcessRef } from "./processes.ts";

/** How long a child that changes nothing may take to end after its SIGINT. */
const GRACE_MS = 2000;
/** Without `/proc`, a command's background job cannot be told from a tool that is still saving its work. */
const BLIND_WAIT_MS = 60_000;
const POLL_MS = 20;
const SUFFIX = ".child.json";

/** What another process needs to know in order to end a child properly. */
export interface Child {
  version: 1;
  self: ProcessRef;
  parent: ProcessRef;
  mutates: boolean;
  /** It is `sh` with a user's command line. */
  commandLine: boolean;
  interrupted: boolean;
}

export function recordChild(dir: string, pid: number, kind: Pick<Child, "mutates" | "commandLine">): Child {
  const child: Child = { version: 1, self: refOf(pid), parent: refOf(process.pid), ...kind, interrupted: false };
  save(dir, child);
  return child;
}

export function forgetChild(dir: string, child: Child): void {
  rmSync(fileOf(dir, child), { force: true });
}

/**
 * Gives a child its one SIGINT, and waits until it has ended. A program gets it alone, since it must stop its own
 * plugins in order. `sh` passes no signal on, so each process of a command line gets one, as from Ctrl-C.
 */
export async function stopChild(dir: string, child: Child): Promise<void> {
  const { pid } = child.self;
  if (!child.interrupted) {
    // Saved first: a second SIGINT makes an engine quit without saving its state.
    save(dir, { ...child, interrupted: true });
    send(child.commandLine ? -pid : pid, "SIGINT");
  }
  if (!child.mutates) {
    await until(() => !isAlive(child.self) && !(child.commandLine && groupIsBusy(pid)), GRACE_MS);
    send(-pid, "SIGKILL");
  }
  await until(() => !isAlive(child.self));
  if (child.mutates && child.commandLine) {
    await until(() => !groupIsBusy(pid), HAS_PROC ? Infinity : BLIND_WAIT_MS);
    send(-pid, "SIGTERM");
  }
}

/** For the post step: stops the children that a dead process left running. */
export async function stopOrphanedChildren(dir: string): Promise<void> {
  const orphans = childrenIn(dir).filter((child) => !isAlive(child.parent));
  await Promise.all(
    orphans.map(async (child) => {
      if (isAlive(child.self) || outlivesItsShell(child)) await stopChild(dir, child);
      forgetChild(dir, child);
    }),
  );
}

/** A group's number is not given out again while the group has members, so a living leader is another process. */
function outlivesItsShell({ commandLine, self }: Child): boolean {
  return commandLine && !isAlive({ pid: self.pid }) && groupIsBusy(self.pid);
}

/** `sh` starts its background jobs deaf to SIGINT, so those would be waited for in vain. */
function groupIsBusy(group: number): boolean {
  return send(-group, 0) && (!HAS_PROC || membersOf(group).some((member) => !member.ignoresInterrupt));
}

async function until(done: () => boolean, limitMs = Infinity): Promise<void> {
  const end = performance.now() + limitMs;
  while (!done() && performance.now() < end) await sleep(POLL_MS);
}

function childrenIn(dir: string): Child[] {
  const names = unlessGone(() => readdirSync(dir)) ?? [];
  return names
    .filter((name) => name.endsWith(SUFFIX))
    .flatMap((name) => unlessGone(() => JSON.parse(readFileSync(join(dir, name), "utf8")) as Child) ?? [])
    .filter((child) => child.version === 1 && child.self.pid > 1);
}

function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

function save(dir: string, child: Child): void {
  const file = fileOf(dir, child);
  try {
    writeFileSync(`${file}.new`, JSON.stringify(child), { mode: 0o600 });
    renameSync(`${file}.new`, file);
  } catch {
    // A full disk must not keep a running child from being supervised or interrupted.
  }
}

function fileOf(dir: string, child: Child): string {
  return join(dir, `${child.self.pid}${SUFFIX}`);
}
