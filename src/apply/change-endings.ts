import type { ChangeEnding } from "../model/change-ending.ts";
import { changeKey, type Change } from "../model/change.ts";
import type { ApplyReport } from "../model/engine.ts";
import type { StageResult } from "../model/result.ts";
import type { StageRun } from "../plan/cluster-run.ts";
import { redactAddress } from "../plan/redact.ts";

type ListedChange = StageResult["changes"][number];

const WORST_FIRST: ChangeEnding["outcome"][] = ["tainted", "unknown", "failed", "not-started", "done"];

/** Notes in the stage's result what one attempt did. With no report, nobody knows what became of its changes. */
export function noteEndings(run: StageRun, attempted: Change<unknown>[], report: ApplyReport | undefined): void {
  const endingOf = report ? readEndings(run, report) : (): ChangeEnding => ({ outcome: "unknown" });
  const byAddress = new Map<string, Change<unknown>[]>();
  for (const change of attempted) byAddress.set(change.address, [...(byAddress.get(change.address) ?? []), change]);
  run.result.changes = run.result.changes.map((listed) => {
    // A deposed object shares its address with its successor.
    const own = byAddress.get(listed.address) ?? [];
    // A plan that creates the object shows that an earlier attempt's tainted one is gone.
    const isGone = own.some(({ action }) => action === "create") && listed.outcome === "tainted";
    const ending = followEarlier(isGone ? { ...listed, outcome: "failed" } : listed, combineEndings(own.map(endingOf)));
    return withEnding(listed, ending);
  });
}

/** A change that was begun, and that a fresh plan of the whole stage no longer has, did take effect. */
export function settleEndings({ result }: StageRun, fresh: Change<unknown>[]): void {
  const left = new Set(fresh.map(({ address }) => address));
  result.changes = result.changes.map((listed) =>
    listed.outcome && listed.outcome !== "not-started" && !left.has(listed.address)
      ? withEnding(listed, { outcome: "done" })
      : listed,
  );
}

/** Unless the engine knows better, a change that was begun has failed if an error names it, and is unknown if none does. */
function readEndings({ clusterRun }: StageRun, report: ApplyReport): (change: Change<unknown>) => ChangeEnding {
  const redact = (key: string) => redactAddress(key, clusterRun.secrets);
  const [started, completed] = [new Set(report.started.map(redact)), new Set(report.completed.map(redact))];
  const told = new Map(Object.entries(report.unfinished ?? {}).map(([key, ending]) => [redact(key), ending]));
  const errors = report.outcome.ok ? [] : report.outcome.diagnostics.filter((error) => error.class !== "timeout");
  const named = new Set(errors.map(({ address = "" }) => redact(address)));
  return (change) => {
    const key = changeKey(change);
    if (completed.has(key)) return { outcome: "done" };
    // It was skipped, or turned out to need nothing. The next plan tells which.
    if (report.outcome.ok) return { outcome: "unknown" };
    const outcome = !started.has(key) ? "not-started" : named.has(change.address) ? "failed" : "unknown";
    return { outcome, ...told.get(key) };
  };
}

function combineEndings(endings: ChangeEnding[]): ChangeEnding {
  const has = (outcome: ChangeEnding["outcome"]) => endings.some((one) => one.outcome === outcome);
  const worst = WORST_FIRST.find(has) ?? "not-started";
  const oldObject = endings.find((one) => one.oldObject)?.oldObject;
  return { outcome: worst === "not-started" && has("done") ? "failed" : worst, oldObject };
}

/** A retry plans only what remains, so what an earlier attempt did to the object still holds. */
function followEarlier({ action, outcome, oldObject }: ListedChange, now: ChangeEnding): ChangeEnding {
  if (now.outcome === "done") return { outcome: "done" };
  if (now.outcome === "not-started") return { outcome: outcome ?? now.outcome, oldObject };
  const stillTainted = outcome === "tainted" && now.outcome === "failed" && !now.oldObject;
  return {
    outcome: stillTainted ? outcome : now.outcome,
    // What the retry of a creation replaces is the first attempt's leftover, and no object that was in use.
    oldObject: action === "create" ? undefined : (oldObject ?? now.oldObject),
  };
}

function withEnding(listed: ListedChange, { outcome, oldObject }: ChangeEnding): ListedChange {
  const change: ListedChange = { ...listed, done: outcome === "done", outcome, oldObject };
  if (!oldObject) delete change.oldObject;
  return change;
}
