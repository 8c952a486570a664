import { objectionBlockers, type Refusal } from "../../model/approval.ts";
import type { PlanRecord } from "../../model/plan-record.ts";
import { DEFAULT_MAX_PREVIEWS, previewName } from "../../model/preview.ts";
import { isPreviewPlan } from "../../model/thread.ts";
import { newClusterRecord } from "../../state/cluster.ts";
import { listPreviews } from "../../state/identity.ts";
import { requestPreview, startPreview, withdrawPreview } from "../../state/preview.ts";
import { endPreview, reserve } from "../../state/reservation.ts";
import { requestPlan } from "../../state/thread.ts";
import { evaluateCluster } from "../gate.ts";
import {
  refuseCommand,
  resolveName,
  type CommandContext,
  type CommandOrigin,
  type CommandResult,
} from "./command-context.ts";
import { refusalFor, refusalsOfPull } from "./pull-refusals.ts";

/* The commands that ask for a preview, create or change it, and end it. */

/** `/preview`. With no name it means the only template, or else the only one that the pull request edits. */
export function runPreview(typed: string | undefined, origin: CommandOrigin, context: CommandContext): CommandResult {
  const { thread, openPull: facts } = context;
  if (!facts?.isOpen) return refuseCommand({ kind: "preview-needs-open-pull" });
  const refusals = refusalsOfPull(facts);
  if (!facts.templates)
    return refuseCommand(...(refusals.length > 0 ? refusals : [refusalFor({ kind: "not-planned" })]));
  const { known, edited, findings } = facts.templates;
  const [only, other] = known.length > 1 ? edited : known;
  const template = typed === undefined ? (other === undefined ? only : undefined) : resolveName(known, typed);
  if (template === undefined || !known.includes(template)) {
    const unknown: Refusal = { kind: "unknown-template", template: typed, known };
    return refuseCommand(
      ...refusals,
      unknown,
      ...(findings.length > 0 ? [refusalFor({ kind: "bad-files", findings })] : []),
    );
  }
  const name = previewName(template, thread.number);
  refusals.push(...refusalsOfName(name, context));
  if (refusals.length > 0) return refuseCommand(...refusals);
  const requested = requestPreview(thread, { template, ...origin });
  return { thread: requestPlan(requested, { at: origin.at, clusters: [name], upgrade: false }, {}) };
}

/** Why a preview of that name cannot exist now. */
function refusalsOfName(
  cluster: string,
  { thread, snapshot, approverContext }: CommandContext,
  others: PlanRecord[] = [],
): Refusal[] {
  const record = snapshot.cluster(cluster);
  if (record?.preview) return record.preview.teardown ? [{ kind: "being-torn-down", cluster }] : [];
  if (record) return [{ kind: "preview-name-taken", cluster }];
  const { maxPreviews: limit = DEFAULT_MAX_PREVIEWS } = approverContext.governance.policy;
  const existing = listPreviews(snapshot).map(({ name, preview }) => ({ name, pull: preview.pull }));
  for (const { plan } of others)
    if (!snapshot.cluster(plan.cluster)) existing.push({ name: plan.cluster, pull: thread.number });
  return existing.length >= limit ? [{ kind: "too-many-previews", limit, existing }] : [];
}

/** `/preview cancel`. With no name it means all of the pull request's. */
export function runCancelPreview(
  typed: string | undefined,
  { at }: CommandOrigin,
  context: CommandContext,
): CommandResult {
  const { thread, snapshot } = context;
  const isNamed = (template: string) =>
    typed === undefined ||
    [template, previewName(template, thread.number)].some((name) => resolveName([name], typed) === name);
  const templates = (thread.previews ?? []).map(({ template }) => template).filter(isNamed);
  if (templates.length === 0) return refuseCommand({ kind: "nothing-to-cancel", what: "preview" });
  return {
    thread: templates.reduce(withdrawPreview, thread),
    clusters: templates
      .flatMap((template) => snapshot.cluster(previewName(template, thread.number)) ?? [])
      .map((record) => endPreview(record, "cancelled", at)),
  };
}

/** Why nobody may approve this plan of a preview now. `others` are the previews that the same command creates first. */
export function refusalsOfPreview(record: PlanRecord, context: CommandContext, others: PlanRecord[]): Refusal[] {
  const { thread, openPull: facts } = context;
  const { cluster, objections } = record.plan;
  if (!facts?.isOpen) return [{ kind: "preview-needs-open-pull" }];
  const { findings = [] } = thread.revisions.findLast(({ plans }) => plans.includes(record.id)) ?? {};
  return [
    ...refusalsOfPull(facts),
    ...(findings.length > 0 ? [refusalFor({ kind: "bad-files", findings })] : []),
    ...objectionBlockers(cluster, objections).map(refusalFor),
    ...refusalsOfName(cluster, context, others),
  ];
}

/** After `/approve`: each preview whose plan it gave the last approval is reserved for the commits of that plan, and is due. */
export function reserveApprovedPreviews(
  result: CommandResult,
  origin: CommandOrigin,
  context: CommandContext,
): CommandResult {
  const { thread } = result;
  if (!thread) return result;
  const added = thread.approvals.filter((one) => !context.thread.approvals.includes(one));
  const clusters = added.flatMap(({ plan }) => {
    const record = thread.plans[plan];
    if (!record?.previewOf || !isPreviewPlan(thread, record)) return [];
    if (evaluateCluster(record, { ...context, thread }).blockers.length > 0) return [];
    const { previewOf, edits } = record;
    const name = record.plan.cluster;
    const known = context.snapshot.cluster(name) ?? newClusterRecord(name);
    const { number: pull, authors } = thread;
    const target = { pull, authors, ...origin, base: previewOf.base, head: edits.head, edits, clusters: [name] };
    return reserve(startPreview(known, previewOf, record, origin.at), { ...target, state: "due" });
  });
  return clusters.length > 0 ? { ...result, clusters: [...(result.clusters ?? []), ...clusters] } : result;
}
