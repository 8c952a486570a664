import { styleText } from "node:util";
import type { Progress } from "../model/result.ts";
import { progressLine } from "../report/terminal.ts";
import { printError, hasColour, setStatusLine } from "./streams.ts";

type Style = "dim" | "green" | "yellow" | "red";

/** A pipe gets a line for every event. A terminal keeps only outcomes and retries; the rest share one status line. */
export function showProgress(progress: Progress): void {
  const { SLIPWAY_VERBOSE, TERM } = process.env;
  if (progress.kind === "output" && !SLIPWAY_VERBOSE) return;
  const line = progressLine(progress);
  const style = styleOf(progress);
  const colourise = (text: string) =>
    hasColour(process.stderr) ? styleText(style, text, { validateStream: false }) : text;
  if (style !== "dim" || SLIPWAY_VERBOSE || !process.stderr.isTTY || TERM === "dumb") printError(colourise(line));
  // A line that wrapped could not be erased.
  else setStatusLine(colourise(line.replace(/\n.*/s, "").slice(0, (process.stderr.columns || 80) - 1)));
}

function styleOf(progress: Progress): Style {
  if (progress.kind === "retry" || progress.kind === "extended") return "yellow";
  if (progress.kind !== "change" || progress.state === "started") return "dim";
  return progress.state === "completed" ? "green" : "red";
}
