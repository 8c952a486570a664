import { outputName, readAmong, type Dependency } from "../model/dependency.ts";
import { failed, succeeded, type Outcome } from "../model/diagnostic.ts";
import type { DeferredStage } from "../model/plan.ts";
import type { StageRun } from "./cluster-run.ts";
import { findChangingReads } from "./future-outputs.ts";
import { futureOf, readsOfStage, refuseSensitive } from "./upstream-outputs.ts";

type UpstreamWait = { name: string; because: NonNullable<DeferredStage["because"]> };

/** The changing outputs of other specs that a stage cannot be planned with. It is never planned on their old values. */
export function findUpstreamWaits(run: StageRun): Outcome<UpstreamWait[]> {
  const waits: UpstreamWait[] = [];
  for (const dependency of readsOfStage(run)) {
    const found = findWaitsOf(run, dependency);
    if (!found.ok) return found;
    waits.push(...found.value);
  }
  return succeeded(waits);
}

function findWaitsOf(run: StageRun, dependency: Dependency): Outcome<UpstreamWait[]> {
  const { via, handle, upstream, file } = dependency;
  const future = futureOf(run, dependency);
  if (future === "deferred") return succeeded([{ name: outputName(upstream), because: "unknown" }]);
  const changing = findChangingReads(dependency, future);
  if (changing.length === 0) return succeeded([]);
  const lacking = (names: string[], why: string) => names.filter((name) => future[name]?.lacks === why);
  const waitFor = (names: string[], because: UpstreamWait["because"]) =>
    names.map((name) => ({ name: outputName(upstream, name), because }));

  const [removed] = dependency.outputs === "all" ? [] : lacking(changing, "removed");
  if (removed !== undefined) {
    const summary = `Not planned, because it reads ${outputName(upstream, removed)}, which ${upstream.spec} removes`;
    return failed({ summary, class: "permanent", at: { file } });
  }
  if (via !== "varsFrom" && handle === undefined) return succeeded(waitFor(changing, "unreachable"));
  // One that stays as it is can be read from the other's state, unless that is out of this job's reach.
  const isApart = run.clusterRun.links?.isApart(upstream.cluster);
  const sensitive = lacking(isApart ? readAmong(dependency, Object.keys(future)) : changing, "sensitive");
  if (isApart && via === "varsFrom" && sensitive[0] !== undefined)
    return failed(refuseSensitive(dependency, sensitive[0]));
  return succeeded([...waitFor(lacking(changing, "unknown"), "unknown"), ...waitFor(sensitive, "sensitive")]);
}
