import { existsSync, readdirSync, readFileSync } from "node:fs";

/** Identifies a process. `born` is its start time, where `/proc` gives it, which guards against pid reuse. */
export interface ProcessRef {
  pid: number;
  born?: string;
}

export const HAS_PROC = existsSync("/proc/self/stat");

export function identifyProcess(pid: number): ProcessRef {
  return { pid, born: readProcStat(pid)?.born };
}

export function isAlive({ pid, born }: ProcessRef): boolean {
  if (!HAS_PROC) return sendSignal(pid, 0);
  const stat = readProcStat(pid);
  return stat !== undefined && !stat.dead && (born === undefined || stat.born === born);
}

/** Returns whether a process received it. A negative pid is a process group. */
export function sendSignal(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** The live members of a process group. It needs `/proc`. */
export function listGroupMembers(group: number): { pid: number; ignoresInterrupt: boolean }[] {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((name) => {
      const stat = readProcStat(Number(name));
      return stat?.group === group && !stat.dead
        ? [{ pid: Number(name), ignoresInterrupt: stat.ignoresInterrupt }]
        : [];
    });
}

function readProcStat(pid: number) {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    // From the third field of proc(5) on: the name before it may hold spaces.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return {
      dead: fields[0] === "Z" || fields[0] === "X",
      group: Number(fields[2]),
      born: fields[19],
      ignoresInterrupt: (BigInt(fields[30] ?? 0) & 2n) !== 0n,
    };
  } catch {
    return undefined;
  }
}
