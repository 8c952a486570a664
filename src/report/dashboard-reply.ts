import { commentFormatter } from "./formatter.ts";
import { listThreads } from "./phrases.ts";

export function unlockedReply(cluster: string, prefix: string): string {
  return `Unlocked ${commentFormatter(prefix).name(cluster)}. Its apply resumes.\n`;
}

export function passedOnReply(threads: number[]): string {
  return `Passed on to ${listThreads(threads)}, where the result is posted.\n`;
}
