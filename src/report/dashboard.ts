import type { ClusterStatus, NextCommand } from "../model/cluster-status.ts";
import { describeOrigin } from "./apply-log.ts";
import { rolloutBlock } from "./dashboard-diagram.ts";
import { commentFormatter, type Formatter } from "./formatter.ts";
import { groupBy } from "./group-by.ts";
import { footer, joinBlocks, tableRow } from "./markdown.ts";
import { capitalise, formatCount, joinList, joinSentences, listThreads, nonEmpty, shortSha } from "./phrases.ts";
import { andMore, byteLength, COMMENT_LIMIT, linesByteLength, shareBytes, takeLines } from "./size-limit.ts";
import { describeStanding } from "./status.ts";

export const DASHBOARD_TITLE = "Slipway dashboard";

/** In the order of the table: what needs a person comes first. */
const ICONS = {
  "Needs unlock": "🔴",
  Failed: "🔴",
  Unreadable: "🔴",
  "No spec": "🔴",
  Blocked: "🟠",
  Drifted: "🟠",
  "Partly applied": "🟠",
  Locked: "🟠",
  Applying: "🔵",
  Due: "🔵",
  Waiting: "🟡",
  Reserved: "🟣",
  Preview: "🟣",
  Applied: "🟢",
  Retired: "⚪",
};
type Label = keyof typeof ICONS;
const LABELS = Object.keys(ICONS);

/** What is left of an issue or a comment beside the text around the table. */
const TABLE_BYTES = COMMENT_LIMIT - 2000;
const HEADER = [tableRow(["Cluster", "State", "Version", "Last change", "Waits for"]), "|:--|:--|:--|:--|:--|"];

function labelOf({ state, why, lock, waits, preview }: ClusterStatus): Label {
  if (lock) return lock.holder.kind === "run" ? "Applying" : "Locked";
  if (why === "killed" || why === "unsaved-state" || why === "tool") return "Needs unlock";
  if (why === "no-spec") return "No spec";
  if (why === "retired") return "Retired";
  if (why === "reserved" && state !== "due") return preview ? "Preview" : "Reserved";
  if (why === "failed") return "Failed";
  if (why === "partly-applied") return "Partly applied";
  if (why === "waits" || (why === "postponed" && waits)) return "Waiting";
  const byState = { applied: "Applied", due: "Due", parked: "Blocked", locked: "Locked" } as const;
  return state === "drifted" ? "Drifted" : state === "unreadable" ? "Unreadable" : byState[state];
}

/** What only waits needs no command, so there it is not worded as an instruction. */
function describeNext(next: NextCommand[], label: Label, { command }: Formatter): string {
  const byCommand = [...groupBy(next, (one) => command(...one.command))];
  const describe = ([text, all]: (typeof byCommand)[number]) => {
    const threads = all.flatMap(({ on }) => on);
    return threads.length > 0 ? `${text} on ${listThreads(threads)}` : text;
  };
  return next.length > 0 ? `→ ${label === "Waiting" ? "To go sooner: " : ""}${joinList(byCommand, describe)}` : "";
}

function rowOf(status: ClusterStatus, format: Formatter): string {
  const { name, applied, kubernetes, last, threads, next = [] } = status;
  const label = labelOf(status);
  const unnamed = threads.filter((number) => !next.some(({ on }) => on.includes(number)));
  const standing = joinSentences(
    describeStanding(status, format),
    unnamed.length > 0 && `See ${listThreads(unnamed)}.`,
  );
  const commit = applied && /^[\da-f]{40,}$/.test(applied.commit) && shortSha(applied.commit);
  const ending = last?.result === "failed" || last?.result === "stopped" ? ` (${last.result})` : "";
  return tableRow([
    `**${format.name(name)}**`,
    `${ICONS[label]}&nbsp;${label}`,
    nonEmpty([kubernetes && format.text(kubernetes), commit]).join(" at "),
    last ? capitalise(describeOrigin(last, format)) + ending : "",
    nonEmpty([standing, describeNext(next, label, format)]).join("<br>"),
  ]);
}

/** The clusters that have no row, by name under their state. */
function listByState(clusters: ClusterStatus[], format: Formatter, maxBytes: number): string {
  const writers = [...groupBy(clusters, labelOf)].map(([label, own]) => (most: number) => {
    const lead = `**${label} (${formatCount(own.length)}):** `;
    const names = own.map(({ name }) => `${format.name(name)},`);
    return (
      lead +
      takeLines(names, most - byteLength(lead), andMore)
        .join(" ")
        .replace(/,$/, "")
    );
  });
  return joinBlocks(...shareBytes(writers, maxBytes));
}

/** A count of each state, and a row for each cluster that there is room for. */
export function statusTable(all: ClusterStatus[], prefix: string, maxBytes = TABLE_BYTES): string {
  if (all.length === 0) return "There is no cluster yet.";
  const format = commentFormatter(prefix);
  const rank = (one: ClusterStatus) => LABELS.indexOf(labelOf(one));
  const clusters = all.toSorted((a, b) => rank(a) - rank(b));
  const counts = [...groupBy(clusters, labelOf)].map(
    ([label, { length }]) => `${formatCount(length)} ${label.toLowerCase()}`,
  );
  const summary = `**${counts.join(" · ")}**`;
  const rows = clusters.map((one) => rowOf(one, format));
  if (linesByteLength(rows) <= maxBytes) return joinBlocks(summary, [...HEADER, ...rows].join("\n"));

  const forNames = Math.min(maxBytes / 2, byteLength(listByState(clusters, format, maxBytes)));
  const shown = takeLines(rows, maxBytes - forNames, () => "").filter(Boolean);
  return joinBlocks(
    summary,
    [...HEADER, ...shown].join("\n"),
    `There is no room for the other rows. Comment ${format.command("status", "CLUSTER")} for any of them.`,
    listByState(clusters.slice(shown.length), format, maxBytes - linesByteLength(shown)),
  );
}

/** It has no time of its own, so that it changes only when a cluster does. */
export function dashboardText(clusters: ClusterStatus[], prefix: string): string {
  const { command } = commentFormatter(prefix);
  const diagram = rolloutBlock(
    clusters.map((one) => ({
      name: one.name,
      state: `${ICONS[labelOf(one)]} ${labelOf(one)}`,
      after: one.after ?? [],
    })),
  );
  return joinBlocks(
    statusTable(clusters, prefix, TABLE_BYTES - byteLength(diagram)),
    diagram,
    footer(
      "Comment a command here, or where its row says",
      `${command("help")} lists them`,
      "Editing or closing this issue changes nothing",
    ),
  );
}
