import type { Blocker, Gate } from "../model/approval.ts";
import { GOVERNANCE, hasWork } from "../model/plan.ts";
import { clustersOf, obstaclesOf } from "./gate.ts";
import type { Voice } from "./voice.ts";
import { plural, present, sentences, series } from "./words.ts";

/** More names than this do not make a command that anybody would type. */
const MAX_NAMES = 12;

/** The commands that give what is still owed. `plan` ties them to one plan. */
export function approveCommands(plain: string[], guarded: string[], voice: Voice, plan?: string): string[] {
  const tie = plan ? ["--plan", plan] : [];
  const rest = plain.filter((cluster) => !guarded.includes(cluster));
  const named = rest.length > 3 || rest.includes(GOVERNANCE) ? [] : rest;
  const others = guarded.length > MAX_NAMES ? ` (and so on for ${guarded.length - MAX_NAMES} more)` : "";
  return present([
    guarded.length > 0 && voice.command("approve", ...guarded.slice(0, MAX_NAMES), "--allow-destroy", ...tie) + others,
    rest.length > 0 && voice.command("approve", ...named, ...tie),
  ]);
}

function afterwards(gate: Gate, stage: "open" | "merged" | "issue", waiting: boolean, voice: Voice): string {
  const due = gate.clusters.filter(({ record }) => hasWork(record.plan));
  const auto = due.filter(({ manual }) => !manual).map(({ cluster }) => cluster);
  const manual = due.filter(({ manual }) => manual).map(({ cluster }) => cluster);
  const order = auto.length > 4 ? plural(auto.length, "cluster") : auto.map(voice.name).join(", then ");
  if (stage !== "open") return waiting && order ? `Slipway then applies ${order}.` : "";
  const held = gate.blockers.some(({ kind }) => kind === "held");
  const merging = held ? "Once the hold is lifted, merging applies" : waiting ? "Merging then applies" : "That applies";
  return sentences(
    order && `${merging} ${order}.`,
    manual.length > 0 && `After the merge, comment ${voice.command("apply")} for ${series(manual, voice.name)}.`,
  );
}

/** The one line that says what to do now. A blocker whose own words say what to type is not repeated. */
export function nextText(gate: Gate, stage: "open" | "merged" | "issue", voice: Voice): string {
  const all = obstaclesOf(gate);
  const has = (...kinds: Blocker["kind"][]): boolean => all.some(({ kind }) => kinds.includes(kind));
  const mend = stage === "open" ? "push a fix" : "merge a fix";
  if (has("bad-files", "objection")) return `**Next:** ${mend}. Slipway then plans again.`;
  if (has("plan-failed")) return `**Next:** ${mend}, or comment ${voice.command("plan")} to try again.`;
  if (has("conflict", "needs-ok-to-test", "not-planned")) return "";
  const commands = present([
    ...approveCommands(clustersOf(all, "needs-approval"), clustersOf(all, "needs-allow-destroy"), voice),
    has("needs-lgtm") && voice.command("lgtm"),
    has("needs-apply") && voice.command("apply"),
  ]);
  if (commands.length > 0) {
    return sentences(
      `**Next:** comment ${series(commands, String)}${commands.length > 1 ? ", each on its own line" : ""}.`,
      afterwards(gate, stage, true, voice),
    );
  }
  if (all.length > 0) return "";
  if (stage === "open") return sentences("**Next:** merge.", afterwards(gate, stage, false, voice));
  const manual = gate.clusters.some((one) => one.manual && hasWork(one.record.plan));
  return sentences(
    manual && `The apply starts when somebody comments ${voice.command("apply")}.`,
    "The result of the apply is posted in a separate comment.",
  );
}
