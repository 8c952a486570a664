import type { Trigger } from "../event/trigger.ts";
import { allInOrder } from "../lib/all-in-order.ts";
import { Problem } from "../model/problem.ts";
import { recordsWhere } from "../state/reservation.ts";
import { fetchTip, type ActionContext } from "./action-context.ts";
import { withDashboard } from "./dashboard/update-dashboard.ts";
import type { RouteDueOptions } from "./default-branch/due-scan.ts";
import { routeDue } from "./default-branch/route-due.ts";
import { addStillParked, concerns } from "./default-branch/still-parked.ts";
import { findWaitingThreads } from "./default-branch/waiting-threads.ts";
import { finishRound } from "./finish-round.ts";
import { runWithDependants } from "./pull-request/plan-dependants.ts";
import { updateOpenPulls } from "./reservation/update-pulls.ts";
import { announcePlans } from "./pull-request/unfinished-gate.ts";
import { route } from "./route.ts";
import { addToTotals, newTotals, totalReport, type RunReport, type RunTotals } from "./run-totals.ts";
import { failedWork, runSideBySide, runWork } from "./run-work.ts";
import { pruneFinishedThreads } from "./threads/prune-threads.ts";
import type { Routing, Work, WorkResult } from "./work.ts";

/** How often one run looks for due clusters. Work that keeps coming is left to the runs that its own events start. */
export const MAX_ROUNDS = 10;

/** `mode: auto`: route, run and report in one process, and then look again for work that came up meanwhile. */
export async function reconcile(context: ActionContext, trigger: Trigger): Promise<RunReport & { note?: string }> {
  const first = await route(context, trigger);
  return withDashboard(context, first, () => runRounds(context, trigger, first));
}

async function runRounds(context: ActionContext, trigger: Trigger, first: Routing) {
  const totals = newTotals();
  let routing = first;
  const { note } = routing;
  if (routing.looksAgain)
    await pruneFinishedThreads(context, { withNextWrite: routing.work.some(({ phase }) => phase === "apply") });
  const runRound = async (next: Routing, announced?: Promise<void>) => {
    const [, done] = await allInOrder([
      announced,
      runWithDependants(context, next, (work) => runWaves({ ...context, announced }, work)),
    ]);
    return finishRound({ ...context, reportsOwnWork: true }, done.routing, done.finished, totals.resumed);
  };
  // An apply takes its time, and other pull requests must not look ready to merge meanwhile. What fails is tried again below.
  if (first.work.some(({ phase }) => phase === "apply")) await updateOpenPulls(context, first);
  for (let round = 1; ; round++) {
    addToTotals(totals, await runRound(routing, announcePlans(context, routing)));
    if (!routing.looksAgain || routing.work.length + routing.results.length === 0) break;
    if (round >= MAX_ROUNDS || context.host.signal.aborted) break;
    routing = await routeAfterRound(context, totals, trigger.kind === "sweep");
  }
  if (routing.looksAgain) await addStillParked(context, concerns(context, trigger), totals);
  const hasSecrets = !("dependabot" in trigger && trigger.dependabot);
  // Another pull request's failed plan is shown there, and does not fail this job.
  const { findings } = await updateOpenPulls(context, first, hasSecrets ? runRound : undefined);
  addToTotals(totals, { results: [], findings, summary: [] });
  return { ...totalReport(totals), note };
}

/** A lock's holder takes over what is due when it ends. An output that this run changed afterwards is for this run to follow. */
export async function routeAfterRound(context: ActionContext, totals: RunTotals, isSweep?: boolean): Promise<Routing> {
  const snapshot = await context.ledger.read(Infinity);
  for (const { name } of recordsWhere(snapshot, ({ upstream, lock }) => upstream && !lock))
    if (totals.results.get(name)?.postponed?.why === "locked") totals.skip.delete(name);
  return routeNextRound(context, { skip: totals.skip }, isSweep);
}

/** What has come up since the last round. A sweep names the clusters that any of its rounds leaves parked. */
export async function routeNextRound(
  context: ActionContext,
  options: RouteDueOptions,
  isSweep = false,
): Promise<Routing> {
  const routing = await routeDue(context, await fetchTip(context), options);
  return { ...routing, listsParked: isSweep && routing.work.length + routing.results.length > 0 };
}

/** Clusters run in parallel, but only once those that they come `after` have finished. */
async function runWaves(context: ActionContext, all: Work[]): Promise<WorkResult[]> {
  const results: (WorkResult | undefined)[] = [];
  for (const wave of [...new Set(all.map((work) => work.wave))].sort((a, b) => a - b)) {
    const own = all.filter((work) => work.wave === wave);
    const runOne = async (within: ActionContext, work: Work) =>
      (await refuseEnvironment(within, work)) ?? runWork(within, work);
    results.push(...(await runSideBySide(context, own, runOne)));
  }
  return results.filter((result) => result !== undefined);
}

/** `mode: auto` cannot enter a GitHub environment. If only the apply needs one, the plan fails too, before the merge. */
async function refuseEnvironment(context: ActionContext, work: Work): Promise<WorkResult | undefined> {
  const environment = work.environment ?? (work.phase === "plan" ? work.applyEnvironment : undefined);
  if (!environment) return undefined;
  const problem = new Problem({
    what: `The policy gives ${work.cluster} the environment "${environment}", which \`mode: auto\` cannot enter.`,
    fix: "Use the workflow of `slipway init --fleet`, or take `environment` and `planEnvironment` out of the policy.",
  });
  return failedWork(work, problem, (await findWaitingThreads(context, [work]))[work.cluster]);
}
