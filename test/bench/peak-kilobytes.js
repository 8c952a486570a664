import { readFileSync } from "node:fs";

/** This process's peak resident size. On Linux, `resourceUsage().maxRSS` is at least that of the process that started it. */
export function peakKilobytes() {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]);
}
