import type { Digest } from "../lib/digest.ts";
import type { ApprovedPlan } from "../model/approval.ts";
import type { Change } from "../model/change.ts";
import { succeeded, type Outcome } from "../model/diagnostic.ts";
import type { PlanScope } from "../model/engine.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import type { PlannedStage } from "../model/plan.ts";
import type { StageRun } from "../plan/cluster-run.ts";
import { fingerprint } from "../plan/fingerprint.ts";
import { planStage } from "../plan/plan-stages.ts";
import { redactAsApproved } from "../plan/redact-as-approved.ts";
import { redactChange } from "../plan/redact.ts";

export interface FreshPlan {
  planned: PlannedStage;
  /** One for each change, in the same order. */
  fingerprints: Change<Digest>[];
}

/** Plans the stage for attempt `n` of its apply, with the approved replacements that no plan shows by itself. */
export async function planAgain(
  run: StageRun,
  n: number,
  owed: Change<Digest>[] = [],
  scope?: PlanScope,
): Promise<Outcome<FreshPlan>> {
  const replace = [...new Set(owed.map(({ address }) => address))].filter(
    (address) => scope?.only.includes(address) ?? true,
  );
  const planned = await planStage(run, { n, replace, ...scope });
  if (!planned.ok) return planned;

  const fingerprints = fingerprintChanges(run, planned.value.changes);
  // Its object has been replaced already, and asking again would replace the new one.
  const left = owed.filter(
    (one) =>
      !fingerprints.some((now) => now.address === one.address && now.cause === "request" && now.object !== one.object),
  );
  return left.length < owed.length
    ? planAgain(run, n, left, scope)
    : succeeded({ planned: planned.value, fingerprints });
}

function fingerprintChanges({ clusterRun: { secrets }, stage }: StageRun, changes: Change[]): Change<Digest>[] {
  const redacted = changes.map((change) => redactChange(change, secrets));
  return fingerprint(redacted, stage.volatile, secrets);
}

/** For comparing only: with those parts hidden that the approved plans hid, whichever secrets this run knows. */
export function fingerprintAsApproved(
  run: StageRun,
  changes: Change[],
  approvedPlans: ApprovedPlan[],
): Change<Digest>[] {
  const { secrets } = run.clusterRun;
  const approved = approvedPlans
    .flatMap(({ plan }) => plan.stages.filter(({ name }) => name === run.stage.name))
    .flatMap((stage) => (stage.kind === "planned" ? stage.changes : []));
  return fingerprint(redactAsApproved(changes, approved, secrets), run.stage.volatile, secrets);
}

/**
 * Approved replacements that must be asked for: those of `--replace`, and those whose trigger was applied by an
 * earlier attempt or phase, after which the plan forgets them.
 */
export function owedReplacements(
  stage: string,
  approvedPlans: ApprovedPlan[],
  { journal }: ClusterRecord,
): Change<Digest>[] {
  return approvedPlans.flatMap(({ plan, seq, source }) => {
    const own = journal.filter((entry) => entry.stage === stage && entry.seq > seq && entry.sources.includes(source));
    const planned = plan.stages.find(({ name }) => name === stage);
    return (planned?.kind === "planned" ? planned.changes : []).filter(({ action, cause, address }) => {
      if (action !== "replace" || !cause) return false;
      const entries = own.filter((entry) => entry.address === address && !entry.deposed && entry.action !== "move");
      return !entries.some(({ done }) => done) && (cause === "request" || entries.length > 0);
    });
  });
}
