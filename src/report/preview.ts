import type { ClusterGate, PreviewRefusal } from "../model/approval.ts";
import type { PreviewStatus } from "../model/cluster-status.ts";
import { hasFailed } from "../model/plan.ts";
import type { TeardownCause } from "../model/preview.ts";
import type { ClusterResult } from "../model/result.ts";
import type { RunningPreview } from "./apply-status.ts";
import type { Formatter } from "./formatter.ts";
import { bullet, joinBlocks } from "./markdown.ts";
import { approveCommands } from "./next-step.ts";
import { formatIsoTime, joinList, joinSentences } from "./phrases.ts";
import { takeLines } from "./size-limit.ts";
import { clustersBlockedBy } from "./verdict.ts";
import { formatTime } from "./wait.ts";

/* The words for templates and previews. */

const CAUSES: Record<TeardownCause, string> = {
  cancelled: "it was cancelled",
  closed: "its pull request was closed, or given another base",
  merged: "its pull request was merged",
  expired: "its ttl has passed",
};

export function templatesNote(clusterGates: ClusterGate[], { name, command }: Formatter): string {
  const templates = clusterGates.filter(({ record }) => record.isTemplate).map(({ cluster }) => cluster);
  if (templates.length === 0) return "";
  return `Edits to the template ${joinList(templates, name)} have no plan, and the merge applies nothing there. To try them on a cluster of this pull request's own, comment ${joinList(templates, (one) => command("preview", one), "or")}.`;
}

/** What each of a pull request's previews waits for. */
export function previewsText(previews: ClusterGate[], running: RunningPreview[], format: Formatter): string {
  const { name, command } = format;
  const lines = previews.map(({ cluster, record, blockers }) => {
    const { expiresAt, edits, hasStopped } = running.find((one) => one.cluster === cluster) ?? {};
    const flags = {
      withDestroy: clustersBlockedBy(blockers, "needs-allow-destroy"),
      withSkew: clustersBlockedBy(blockers, "needs-allow-skew"),
    };
    const approve = approveCommands([cluster], flags, format).join("");
    const isBad = hasFailed(record.plan) || record.plan.objections.length > 0;
    const needsCommand = blockers.length > 0 || edits !== record.edits.token;
    return joinSentences(
      `**Preview ${name(cluster)}**${expiresAt === undefined ? " does not exist yet" : ` runs until ${formatTime(expiresAt)}`}.`,
      isBad && `Push a fix, or comment ${command("plan")} to try again.`,
      !isBad && needsCommand && `${approve} ${expiresAt === undefined ? "creates it" : "applies this plan"} at once.`,
      !isBad && !needsCommand && hasStopped && `Its apply has stopped, and ${command("retry", cluster)} resumes it.`,
      `The merge does not wait for it. It is torn down when this pull request ends, or on ${command("preview", "cancel")}.`,
    );
  });
  return joinBlocks(...lines.slice(0, 10));
}

/** For an outcome: a preview's outputs and its end, or why it is torn down. */
export function previewOutcomeText(
  { name: cluster, preview }: ClusterResult,
  format: Formatter,
  maxBytes: number,
): string {
  if (!preview) return "";
  const { code, name } = format;
  if (preview.teardown) return `The preview ${name(cluster)} ends because ${CAUSES[preview.teardown]}.`;
  const { expiresAt, outputs = [] } = preview;
  if (expiresAt === undefined) return "";
  const lines = outputs.map(({ name, value }) =>
    bullet(`${code(name)}: ${value === undefined ? "sensitive" : code(value, 500)}`),
  );
  return joinBlocks(
    `The preview ${name(cluster)} runs until ${formatTime(expiresAt)}.${lines.length > 0 ? " Its outputs:" : ""}`,
    takeLines(lines, maxBytes - 300).join("\n"),
  );
}

export function describePreview({ template, pull, expires, teardown }: PreviewStatus, { name }: Formatter): string {
  const subject = `A preview of ${name(template)} for #${pull}`;
  if (teardown) return `${subject}, to be torn down because ${CAUSES[teardown]}.`;
  return `${subject}${expires ? `, until ${formatIsoTime(expires)}` : ""}.`;
}

export function describePreviewRefusal(refusal: PreviewRefusal, { code, name, command }: Formatter): string {
  switch (refusal.kind) {
    case "preview-needs-open-pull":
      return "Only an open pull request into the default branch can have a preview.";
    case "unknown-template": {
      const { template, known } = refusal;
      if (known.length === 0) return `There is no template here. Write a spec with ${code("preview: { ttl: 8h }")}.`;
      return template === undefined
        ? `Name the template: ${joinList(known, (one) => command("preview", one), "or", 10)}.`
        : `There is no template ${code(template)} here. Use ${joinList(known, code, "or", 10)}.`;
    }
    case "too-many-previews": {
      const { limit, existing } = refusal;
      return joinSentences(
        `The policy's ${code("maxPreviews")} is ${limit}${existing.length > 0 ? `, which is taken up by ${joinList(existing, (one) => `${name(one.name)} (#${one.pull})`)}` : ""}.`,
        limit > 0
          ? `End one with ${command("preview", "cancel")} on its pull request, or raise the limit.`
          : "Raise it first.",
      );
    }
    case "being-torn-down":
      return `The last ${name(refusal.cluster)} is still being torn down. Ask again once it is gone.`;
    case "preview-name-taken":
      return `The ledger knows ${name(refusal.cluster)} as a cluster that is no preview. Use a template of another name.`;
    case "preview-emergency":
      return `There is no emergency in a preview or its template. Ask for ${command("approve", refusal.cluster)}.`;
    case "preview-outdated":
      return `The plan for ${name(refusal.cluster)} has changed since it was approved. ${command("approve", refusal.cluster)} applies the new one.`;
  }
}
