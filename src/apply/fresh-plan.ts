import { uncovered } from "../gate/coverage.ts";
import type { Mandate } from "../gate/mandate.ts";
import { movedPins } from "../gate/pins.ts";
import { isProtected } from "../gate/protected.ts";
import type { Blocker, Grant } from "../model/approval.ts";
import type { Change } from "../model/change.ts";
import { succeeded, type Outcome } from "../model/diagnostic.ts";
import { canonical, type Digest } from "../model/digest.ts";
import type { PlanRequest } from "../model/engine.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import type { Planned } from "../model/plan.ts";
import { concealed, fingerprint } from "../plan/fingerprint.ts";
import { varsOf } from "../plan/needs.ts";
import type { StageRun } from "../plan/stage-run.ts";
import { timeoutOf } from "../retry/schedule.ts";

export interface Fresh {
  planned: Planned;
  prints: Change<Digest>[];
}

/** Plans the stage for attempt `n` of its apply, with the approved replacements that no plan shows by itself. */
export async function freshPlan(run: StageRun, n: number, owed: Change<Digest>[] = []): Promise<Outcome<Fresh>> {
  const vars = await varsOf(run.site, run.stage);
  if (!vars.ok) return vars;
  const replace = [...new Set(owed.map(({ address }) => address))];
  const request = { applyTimeoutMs: timeoutOf(run.policy, n), vars: vars.value, replace, destroy: false };
  const planned = await planOnce(run, request);
  if (!planned.ok) return planned;

  const { prints } = printed(run, planned.value);
  const gone = owed.filter((one) =>
    prints.some((now) => now.address === one.address && now.cause === "request" && now.object !== one.object),
  );
  // Its object has been replaced already, and asking again would replace the new one.
  if (gone.length > 0) {
    return freshPlan(
      run,
      n,
      owed.filter((one) => !gone.includes(one)),
    );
  }
  return succeeded({ planned: planned.value, prints });
}

/** `apply --yes` has only just made this very plan. */
function planOnce(run: StageRun, request: PlanRequest): Promise<Outcome<Planned>> {
  const { latest } = run;
  return latest && canonical(latest.request) === canonical(request)
    ? Promise.resolve(succeeded(latest.planned))
    : run.plan(request);
}

function printed({ site: { secrets }, stage }: StageRun, { changes }: Pick<Planned, "changes">) {
  const hidden = changes.map((change) => concealed(change, secrets));
  return { prints: fingerprint(hidden, stage.volatile, secrets) };
}

/**
 * Approved replacements that must be asked for: those of `--replace`, and those whose trigger was applied by an
 * attempt that then failed, after which the plan forgets them.
 */
export function owedReplacements(stage: string, grants: Grant[], { journal }: ClusterRecord): Change<Digest>[] {
  return grants.flatMap(({ plan, seq, source }) => {
    const own = journal.filter((entry) => entry.stage === stage && entry.seq > seq && entry.sources.includes(source));
    const planned = plan.stages.find(({ name }) => name === stage);
    return (planned?.kind === "planned" ? planned.changes : []).filter(({ action, cause, address }) => {
      if (action !== "replace" || !cause) return false;
      const entries = own.filter((entry) => entry.address === address && !entry.deposed);
      return !entries.some(({ done }) => done) && (cause === "request" || entries.length > 0);
    });
  });
}

/** Why a fresh plan may not be applied. */
export async function objectionsTo(run: StageRun, fresh: Fresh, mandate: Mandate, record: ClusterRecord) {
  const { cluster, stage } = run.subject;
  const { grants, protection } = mandate;
  const check = (prints: Change<Digest>[]) =>
    uncovered(stage, prints, { grants, journal: record.journal, isProtected: (one) => isProtected(one, protection) });

  let differences = check(fresh.prints);
  const { engine } = run;
  if (engine.withSets && differences.some(({ why }) => why === "other-value" || why === "tainted")) {
    const changes = await run.ask((bounds) => engine.withSets?.(bounds) ?? Promise.resolve(succeeded([])));
    if (changes.ok && changes.value.length === fresh.prints.length) {
      const roles = changes.value.map((change, index) => ({ ...change, role: fresh.prints[index]?.role }));
      differences = check(printed(run, { changes: roles }).prints);
    }
  }
  const pins = movedPins(stage, fresh.planned.pins, grants, record.pins[stage]);
  const blockers: Blocker[] = [];
  if (differences.length > 0) blockers.push({ kind: "not-covered", cluster, stage, differences });
  if (pins.length > 0) blockers.push({ kind: "pins-changed", cluster, stage, pins });
  return blockers;
}
