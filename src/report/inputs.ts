import type { ExclusionChange, Observation } from "../model/inputs.ts";
import type { Edits } from "../model/plan-record.ts";
import type { Formatter } from "./formatter.ts";
import { capitalise, joinList, nonEmpty } from "./phrases.ts";

/** What was learnt of a cluster's inputs, or why nothing could be. */
export function observationLines(cluster: string, observation: Observation | undefined, format: Formatter): string[] {
  if (!observation) return [];
  const { learnt, tooBroad, unavailable } = observation;
  const code = (text: string) => format.code(text);
  const name = format.name(cluster);
  const advice = `List under ${code("watch")} what it needs and the spec does not name.`;
  return nonEmpty([
    learnt.length > 0 &&
      `New ${learnt.length > 1 ? "inputs" : "input"} of ${name}: ${joinList(learnt, code, "and", 10)}, which it was seen to read. If that does not matter, add ${learnt.length > 1 ? "them" : "it"} to ${code("ignore")}.`,
    tooBroad.length > 0 &&
      `No inputs of ${name} were learnt from ${joinList(tooBroad, code)}, which read nearly every file, as ${code("git status")} does. ${advice}`,
    unavailable &&
      `The runner's file system keeps no access times, so Slipway cannot see which files ${name} reads. ${advice}`,
  ]);
}

/** Changes to `ignore` and `volatile`, which decide what later reviews do not see. */
export function exclusionLines(cluster: string, { exclusions = [], hidden = [] }: Edits, format: Formatter): string[] {
  const code = (text: string) => format.code(text);
  const list = (texts: string[]) => joinList(texts, code, "and", 10);
  const describe = ({ key, stage, added, removed }: ExclusionChange) => {
    const where = `${stage === undefined ? "" : `stage ${format.name(stage)} of `}${format.name(cluster)}`;
    const effect =
      key === "ignore"
        ? "later edits there get no plan and need no approval"
        : "those values may differ from the approved ones";
    const sentences = [
      added.length > 0 && `it adds ${list(added)}, so ${effect}.`,
      removed.length > 0 && `it removes ${list(removed)}.`,
      key === "ignore" && hidden.length > 0 && `it also edits ${list(hidden)}, which that leaves out.`,
    ];
    return `**This changes ${code(key)} for ${where}.** ${nonEmpty(sentences).map(capitalise).join(" ")}`;
  };
  return exclusions.map(describe);
}
