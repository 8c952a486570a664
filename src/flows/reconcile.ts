import pLimit from "p-limit";
import type { Trigger } from "../event/trigger.ts";
import type { ClusterResult } from "../model/result.ts";
import { tipOf, type Hub } from "./hub.ts";
import { report, type Report } from "./report.ts";
import { routeDue } from "./route-due.ts";
import { route } from "./route.ts";
import { runApply } from "./run-apply.ts";
import { runPlan } from "./run-plan.ts";
import type { Done, Work } from "./work.ts";

/** Work that keeps coming is left to the runs that its own events start. */
const ROUNDS = 10;

export async function run(hub: Hub, work: Work): Promise<Done | undefined> {
  if (work.phase === "apply") return runApply(hub, work.cluster, work.since);
  return { ...(await runPlan(hub, work.cluster, work.job)), seats: [], question: work.question };
}

/** `mode: auto`: route, run and report in one process, and then look again for work that came up meanwhile. */
export async function reconcile(hub: Hub, trigger: Trigger): Promise<Report & { note?: string }> {
  const results = new Map<string, ClusterResult>();
  const skip = new Set<string>();
  const resumed = new Set<string>();
  let routed = await route(hub, trigger);
  const total: Report = { results: [], findings: [], summary: [] };
  const { note } = routed;

  for (let round = 1; ; round++) {
    const reported = await report(hub, routed, await runAll(hub, routed.work), resumed);
    total.summary.push(...reported.summary);
    total.findings = reported.findings;
    for (const result of reported.results) {
      const earlier = results.get(result.name);
      if (
        !earlier ||
        (result.result !== "no-changes" && result.postponed?.why !== "locked") ||
        earlier.result !== "applied"
      ) {
        results.set(result.name, result);
      }
      // It is still due, and trying again at once would only repeat this.
      if (result.result === "postponed" || result.findings.length > 0) skip.add(result.name);
    }
    if (!routed.looksAgain || routed.work.length + routed.done.length === 0) break;
    if (round >= ROUNDS || hub.host.signal.aborted) break;
    routed = await routeDue(hub, await tipOf(hub), { skip });
  }
  return { ...total, results: [...results.values()], note };
}

/** Waves of `after` follow each other. */
async function runAll(hub: Hub, all: Work[]): Promise<Done[]> {
  const limit = pLimit(hub.parallel);
  const finished: (Done | undefined)[] = [];
  for (const wave of [...new Set(all.map((work) => work.wave))].sort((a, b) => a - b)) {
    const own = all.filter((work) => work.wave === wave);
    finished.push(...(await limit.map(own, (work) => run(hub, work))));
  }
  return finished.filter((done) => done !== undefined);
}
