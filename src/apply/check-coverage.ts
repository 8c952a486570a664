import type { ApplyAuthorization } from "../gate/authorize-apply.ts";
import { findUncovered } from "../gate/coverage/coverage.ts";
import { findMovedPins } from "../gate/coverage/pins.ts";
import { findUnapprovedTogether } from "../gate/coverage/together.ts";
import { findUnmetConditions } from "../gate/coverage/unmatched-rules.ts";
import { isProtected } from "../gate/protected.ts";
import type { Digest } from "../lib/digest.ts";
import type { Blocker } from "../model/approval.ts";
import type { Change } from "../model/change.ts";
import { findKeyMismatch, keyCheckOf } from "../model/hash-key.ts";
import { commonKind } from "../model/plan-kind.ts";
import { createdIn } from "../model/preview.ts";
import type { StageRun } from "../plan/cluster-run.ts";
import type { ApplyState } from "./apply-state.ts";
import { fingerprintAsApproved, type FreshPlan } from "./fresh-plan.ts";

/** The fresh changes and versions that nobody approved, and the rules with `plan` that no longer match. */
export async function checkCoverage(
  run: StageRun,
  fresh: FreshPlan,
  { approvedPlans: all, protection, conditions = [], mayDelete }: ApplyAuthorization,
  { clusterLock: { record }, startSeq }: ApplyState,
) {
  const { cluster, stage } = run.subject;
  const keyCheck = keyCheckOf(run.clusterRun.secrets);
  const approvedPlans = all.filter(({ plan }) => !findKeyMismatch(plan, keyCheck));
  const created = new Set(createdIn(mayDelete, stage));
  const needsApproval = ({ action, address }: Change<Digest>) => action !== "delete" || !created.has(address);
  const context = {
    approvedPlans,
    journal: record.journal,
    runStartSeq: startSeq,
    isProtected: (one: Change<Digest>) => isProtected(one, protection),
  };
  let compared = fresh.fingerprints;
  const check = (fingerprints: Change<Digest>[]) =>
    findUncovered(stage, (compared = fingerprints).filter(needsApproval), context);

  let differences = check(fresh.fingerprints);
  if (differences.some(({ why }) => why === "other-value"))
    differences = check(fingerprintAsApproved(run, fresh.planned.changes, approvedPlans));
  const withSets = run.engine.withSets?.bind(run.engine);
  if (withSets && differences.some(({ why }) => why === "other-value" || why === "tainted")) {
    const changes = await run.quietStep(withSets);
    if (changes.ok && changes.value.length === fresh.fingerprints.length) {
      differences = check(
        fingerprintAsApproved(
          run,
          changes.value.map((change, index) => ({ ...change, role: fresh.fingerprints[index]?.role })),
          approvedPlans,
        ),
      );
    }
  }
  if (differences.length === 0)
    differences = findUnapprovedTogether(stage, { ...fresh.planned, changes: fresh.fingerprints }, approvedPlans);
  // A thread that has approved again under this key is no longer held up by its older approval.
  const unusable = all.find(({ source }) => approvedPlans.every((usable) => usable.source !== source));
  const mismatch = unusable && findKeyMismatch(unusable.plan, keyCheck);
  const pins = findMovedPins(stage, fresh.planned.pins, mismatch ? all : approvedPlans, record.pins[stage]);
  const blockers: Blocker[] = [];
  const unmet = findUnmetConditions(stage, { ...fresh.planned, changes: compared }, conditions, context);
  const plan = commonKind(unmet.map((one) => one.plan));
  if (plan)
    blockers.push({
      kind: "rule-unmatched",
      cluster,
      stage,
      plan,
      threads: [...new Set(unmet.map(({ thread }) => thread))],
    });
  if (differences.length > 0 && mismatch) blockers.push({ kind: "key-mismatch", cluster, mismatch });
  else if (differences.length > 0) blockers.push({ kind: "not-covered", cluster, stage, differences });
  if (pins.length > 0) blockers.push({ kind: "pins-changed", cluster, stage, pins });
  return blockers;
}
