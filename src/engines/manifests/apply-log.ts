import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { failed, succeeded } from "../../model/diagnostic.ts";
import type { ApplyReport, OnChange } from "../../model/engine.ts";

const logPath = (scratch: string) => join(scratch, "apply.log");

/** The progress of an apply. It is also appended to a file, for the post step to read if this process dies. */
export class ApplyLog {
  readonly started: string[] = [];
  readonly completed: string[] = [];
  readonly destroyed: string[] = [];
  readonly #file: string;
  readonly #onChange: OnChange;

  constructor(scratch: string, onChange: OnChange) {
    clearApplyLog(scratch);
    this.#file = logPath(scratch);
    this.#onChange = onChange;
  }

  mark(address: string, state: "started" | "completed" | "failed"): void {
    if (state !== "failed") this[state].push(address);
    appendFileSync(this.#file, `${state} ${address}\n`);
    this.#onChange(address, state);
  }

  /** The old object of a replacement is gone. */
  markDestroyed(address: string): void {
    this.destroyed.push(address);
    appendFileSync(this.#file, `destroyed ${address}\n`);
  }

  finish(): void {
    appendFileSync(this.#file, "finished\n");
  }
}

export function clearApplyLog(scratch: string): void {
  rmSync(logPath(scratch), { force: true });
}

/** Never reports `killed`: the inventory is written first, so an interrupted apply leaves no untracked object. */
export function readApplyLog(scratch: string): ApplyReport {
  const lines = existsSync(logPath(scratch)) ? readFileSync(logPath(scratch), "utf8").split("\n").slice(0, -1) : [];
  const addressesIn = (state: string) =>
    lines.filter((line) => line.startsWith(state)).map((line) => line.slice(state.length));
  const outcome = lines.includes("finished")
    ? succeeded(undefined)
    : failed({ summary: "The apply ended before it was finished.", class: "transient" });
  return reportFromLog(outcome, {
    started: addressesIn("started "),
    completed: addressesIn("completed "),
    destroyed: addressesIn("destroyed "),
  });
}

export function reportFromLog(
  outcome: ApplyReport["outcome"],
  { started, completed, destroyed }: Pick<ApplyLog, "started" | "completed" | "destroyed">,
): ApplyReport {
  const lost = destroyed.filter((address) => !completed.includes(address));
  const unfinished = Object.fromEntries(lost.map((address) => [address, { oldObject: "destroyed" as const }]));
  return { outcome, started, completed, ...(lost.length > 0 ? { unfinished } : {}), killed: false };
}
