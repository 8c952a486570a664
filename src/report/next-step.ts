import type { Blocker, Gate } from "../model/approval.ts";
import { GOVERNANCE, isAppliedOnMerge } from "../model/plan-record.ts";
import { hasWork } from "../model/plan.ts";
import type { Formatter } from "./formatter.ts";
import { groupBy } from "./group-by.ts";
import { joinList, joinSentences, nonEmpty, plural } from "./phrases.ts";
import type { ApplyStatus } from "./apply-status.ts";
import { clustersBlockedBy, collectBlockers } from "./verdict.ts";

/** A suggested command names at most this many clusters. */
const MAX_NAMES = 12;

/** The `/approve` commands that are still needed, with the flags that their clusters need. `plan` adds `--plan ID` to each. */
export function approveCommands(
  clusters: string[],
  { withDestroy, withSkew }: { withDestroy: string[]; withSkew: string[] },
  format: Formatter,
  plan?: string,
): string[] {
  const planFlag = plan ? ["--plan", plan] : [];
  const flagsOf = (cluster: string) =>
    nonEmpty([withDestroy.includes(cluster) && "--allow-destroy", withSkew.includes(cluster) && "--allow-skew"]).join(
      " ",
    );
  const flagged = [...groupBy([...new Set([...withDestroy, ...withSkew])], flagsOf)].map(([flags, names]) => {
    const others = names.length > MAX_NAMES ? ` (and so on for ${names.length - MAX_NAMES} more)` : "";
    return format.command("approve", ...names.slice(0, MAX_NAMES), ...flags.split(" "), ...planFlag) + others;
  });
  const rest = clusters.filter((cluster) => flagsOf(cluster) === "");
  const named = rest.length > 3 || rest.includes(GOVERNANCE) ? [] : rest;
  return nonEmpty([...flagged, rest.length > 0 && format.command("approve", ...named, ...planFlag)]);
}

function describeWhatFollows(
  gate: Gate,
  threadState: "open" | "merged" | "issue",
  waiting: boolean,
  format: Formatter,
): string {
  const due = gate.clusters.filter(
    ({ record, beforeMerge = "left" }) => beforeMerge === "left" && hasWork(record.plan),
  );
  const auto = due.filter(({ manual }) => !manual).map(({ cluster }) => cluster);
  const manual = due.filter(({ manual }) => manual).map(({ cluster }) => cluster);
  const order = auto.length > 4 ? plural(auto.length, "cluster") : auto.map(format.name).join(", then ");
  if (threadState !== "open") return waiting && order ? `Slipway then applies ${order}.` : "";
  const held = gate.blockers.some(({ kind }) => kind === "held");
  const merging = held ? "Once the hold is lifted, merging applies" : waiting ? "Merging then applies" : "That applies";
  return joinSentences(
    order && `${merging} ${order}.`,
    manual.length > 0 && `After the merge, comment ${format.command("apply")} for ${joinList(manual, format.name)}.`,
  );
}

/** The plan comment's "Next:" line. It leaves out blockers whose own text already names a command. */
export function planNextStep(
  gate: Gate,
  threadState: "open" | "merged" | "issue",
  format: Formatter,
  { waits, failed, postponed = [] }: ApplyStatus,
): string {
  const all = collectBlockers(gate);
  const waiting = new Set([...waits, ...postponed].map(({ cluster }) => cluster));
  // A manual cluster that waits still needs its `/apply`.
  const applied = { ...gate, clusters: gate.clusters.filter(({ cluster, manual }) => manual || !waiting.has(cluster)) };
  const has = (...kinds: Blocker["kind"][]): boolean => all.some(({ kind }) => kinds.includes(kind));
  const commands = nonEmpty([
    ...approveCommands(
      clustersBlockedBy(all, "needs-approval"),
      {
        withDestroy: clustersBlockedBy(all, "needs-allow-destroy"),
        withSkew: clustersBlockedBy(all, "needs-allow-skew"),
      },
      format,
    ),
    has("needs-lgtm") && format.command("lgtm"),
    has("needs-apply") && format.command("apply"),
  ]);
  const comment = `comment ${joinList(commands, String)}${commands.length > 1 ? ", each on its own line" : ""}.`;
  // After the merge, one cluster's failed plan holds up no other.
  const others = threadState === "merged" && has("needs-approval") && `For the other clusters, ${comment}`;
  const fixStep = threadState === "open" ? "push a fix" : "merge a fix";
  // A fix of the policy alone makes no cluster due.
  if (has("bad-files") && threadState === "issue")
    return `**Next:** ${fixStep}, then comment ${format.command("plan")}.`;
  if (has("bad-files", "objection")) return `**Next:** ${fixStep}. Slipway then plans again.`;
  if (has("plan-failed"))
    return joinSentences(`**Next:** ${fixStep}, or comment ${format.command("plan")} to try again.`, others);
  if (has("conflict", "needs-ok-to-test", "not-planned")) return "";
  const unasked = gate.clusters.filter(({ beforeMerge }) => beforeMerge === "unasked" && !has("reserved"));
  const applyFirst =
    unasked.length > 0 &&
    `${format.command("apply")}, which reserves and applies ${joinList(unasked, ({ cluster }) => format.name(cluster))} before the merge.`;
  const follows = describeWhatFollows(applied, threadState, true, format);
  if (commands.length > 0)
    return joinSentences(`**Next:** ${comment}`, applyFirst && `Then comment ${applyFirst}`, follows);
  if (applyFirst && !has("held")) return joinSentences(`**Next:** comment ${applyFirst}`, follows);
  if (all.length + failed.length > 0) return "";
  if (threadState === "open")
    return joinSentences("**Next:** merge.", describeWhatFollows(applied, threadState, false, format));
  const manual = gate.clusters.some((one) => one.manual && hasWork(one.record.plan));
  return joinSentences(
    manual && `The apply starts when somebody comments ${format.command("apply")}.`,
    gate.clusters.some(({ record }) => isAppliedOnMerge(record)) &&
      "The result of the apply is posted in a separate comment.",
  );
}
