import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { failed, succeeded } from "../../model/diagnostic.ts";
import type { ApplyReport, OnChange } from "../../model/engine.ts";

const fileIn = (scratch: string) => join(scratch, "apply.log");

/** How far an apply has come. It is also written down as it goes, for the post step, should this process die. */
export class Trail {
  readonly started: string[] = [];
  readonly completed: string[] = [];
  readonly #file: string;
  readonly #onChange: OnChange;

  constructor(scratch: string, onChange: OnChange) {
    forgetTrail(scratch);
    this.#file = fileIn(scratch);
    this.#onChange = onChange;
  }

  mark(address: string, state: "started" | "completed" | "failed"): void {
    if (state !== "failed") this[state].push(address);
    appendFileSync(this.#file, `${state} ${address}\n`);
    this.#onChange(address, state);
  }

  finish(): void {
    appendFileSync(this.#file, "finished\n");
  }
}

export function forgetTrail(scratch: string): void {
  rmSync(fileIn(scratch), { force: true });
}

/** Nothing is ever `killed`: the inventory is written first, so a dead apply leaves no object that it does not know. */
export function readTrail(scratch: string): ApplyReport {
  const lines = existsSync(fileIn(scratch)) ? readFileSync(fileIn(scratch), "utf8").split("\n").slice(0, -1) : [];
  const marked = (state: string) =>
    lines.filter((line) => line.startsWith(state)).map((line) => line.slice(state.length));
  const outcome = lines.includes("finished")
    ? succeeded(undefined)
    : failed({ summary: "The apply ended before it was finished.", class: "transient" });
  return { outcome, started: marked("started "), completed: marked("completed "), killed: false };
}
