import type { ClusterRecord } from "../model/ledger.ts";
import type { ClusterResult } from "../model/result.ts";
import { explainBlocker } from "./blocker.ts";
import { commentFormatter, plainFormatter, type Formatter } from "./formatter.ts";
import { bullet, joinBlocks } from "./markdown.ts";
import { joinList, joinSentences, nonEmpty, plural } from "./phrases.ts";
import { describeWaiting } from "./wait.ts";
import { errorWriter } from "./plan-notices.ts";
import { andMore, takeLines } from "./size-limit.ts";

/* What a scheduled run says about the clusters that it finds parked. */

const LIST_BYTES = 55_000;
const ERROR_BYTES = 4000;

export function bulletList(items: string[]): string {
  return takeLines(items.map(bullet), LIST_BYTES, (count) => `- ${andMore(count)}`).join("\n");
}

function nameClusters(names: string[], show: (name: string) => string): string {
  return names.length > 3 ? plural(names.length, "cluster") : joinList(names, show);
}

export function seeThreads(threads: number[]): string {
  return threads.length > 0 ? `See ${joinList(threads, (number) => `#${number}`)}.` : "";
}

function describeChanged(addresses: string[] = [], { code }: Formatter): string {
  if (addresses.length === 0) return "";
  return `It has also drifted from what was last applied, or an input outside git has changed: ${joinList(addresses, code)}.`;
}

/** All that is known of a parked cluster beside its blockers. */
export function describeParked({ parked }: ClusterResult, format: Formatter): string {
  if (!parked) return "";
  return joinSentences(
    parked.why === "failed" ? "Its last apply or plan failed, and it is parked." : "It is parked.",
    describeChanged(parked.changed, format),
    seeThreads(parked.threads),
  );
}

/** For the job summary. */
export function parkedSummary(results: ClusterResult[], prefix: string): string {
  if (results.length === 0) return "";
  const format = commentFormatter(prefix);
  const lines = results.map((result) =>
    joinSentences(
      `**${format.name(result.name)}:**`,
      ...result.blockers.flatMap((blocker) => {
        const { what, items = [] } = explainBlocker(blocker, format);
        return blocker.kind === "bad-files" ? [what, ...items.slice(0, 3)] : what;
      }),
      describeParked(result, format),
    ),
  );
  const errors = results.flatMap(({ name, stages }) => {
    const diagnostics = stages.flatMap((stage) => stage.diagnostics);
    const title = `**${format.name(name)}: the check for drift failed.**`;
    return diagnostics.length > 0 ? errorWriter(title, diagnostics)(ERROR_BYTES) : [];
  });
  const names = results.map(({ name }) => name);
  return `${joinBlocks(`## Still parked: ${nameClusters(names, format.name)}`, bulletList(lines), ...errors.slice(0, 20))}\n`;
}

/** A cluster that differs from the default branch. */
export interface ListedCluster {
  record: ClusterRecord;
  hasNoSpec?: true;
}

function describeListed(
  { record: { name, parked, waiting, needsUnlock, lock, threads }, hasNoSpec }: ListedCluster,
  format: Formatter,
): string {
  if (hasNoSpec) return "Its spec is gone or invalid, so nothing manages it. Restore or fix the spec.";
  if (needsUnlock) return "An apply was interrupted, and somebody must check its state and unlock it.";
  if (lock?.holder.kind === "person") return `It is locked by ${format.code(lock.holder.name)}.`;
  if (!parked && lock) return "It is being tried again.";
  if (!parked && waiting) return describeWaiting(name, waiting, format);
  if (!parked) return "It is due, and the last run did not finish it. That run's job summary says why.";
  if (parked.waitsFor) return `It waits for ${joinList(parked.waitsFor, format.name)} to be applied.`;
  if (parked.why === "blocked") return "It waits for an approval or a command.";
  return joinSentences(
    "Its last apply or plan failed.",
    threads.length > 0 ? "" : "Each scheduled run tries it again.",
  );
}

/** The one issue that names every cluster which differs from git, and has no cluster issue. */
export function parkedIssueText(listed: ListedCluster[]): { title: string; body: string } {
  const format = commentFormatter("/");
  const lines = listed.map((one) =>
    joinSentences(
      `**${format.name(one.record.name)}:**`,
      describeListed(one, format),
      describeChanged(one.record.parked?.changed, format),
      seeThreads(one.record.threads),
    ),
  );
  const names = listed.map(({ record }) => record.name);
  const title = `Parked: ${nameClusters(names, plainFormatter("/").name).replace(/[@#<`]/g, "_")}`;
  const body = nonEmpty([
    "These clusters differ from the default branch, and somebody must see to them.",
    bulletList(lines),
    "Give commands on the pull requests above, whose last comments say what to do. This issue takes none. Slipway closes it once every cluster matches, and until then each scheduled run opens it again.",
  ]);
  return { title, body: `${joinBlocks(...body)}\n` };
}
