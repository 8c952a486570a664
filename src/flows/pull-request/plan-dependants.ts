import { Problem } from "../../model/problem.ts";
import type { ActionContext } from "../action-context.ts";
import { failedPlan } from "../cluster/plan-result.ts";
import type { Routing, Work, WorkResult } from "../work.ts";
import { routePull, type MadePlans } from "./route-pull.ts";

/* A pull request is planned in steps, because only a cluster's plan tells whether its readers are affected, and how. */

const UNPLANNED = new Problem({ what: "It was not planned.", fix: "Plan again." });

/** The same routing, with the readers of what is `finished` added. `work` has their plans. */
async function routeDependants(context: ActionContext, routing: Routing, finished: WorkResult[]) {
  const { pull: earlier } = routing;
  if (!earlier?.mayHaveDependants) return { routing, work: [] };
  const { threadRef, revision, entries } = earlier;
  context.ledger.follow([threadRef.number]);
  const results = new Map(finished.map(({ result, planData }) => [result.name, planData]));
  const made: MadePlans = new Map(
    entries.map((entry) => {
      const planData = entry.planData ?? results.get(entry.cluster) ?? failedPlan(entry.cluster, UNPLANNED);
      return [entry.cluster, { entry, planData }];
    }),
  );
  // Its head was trusted when the first plans were routed.
  const pull = { number: threadRef.number, head: revision.head, fork: false };
  const { next, work } = await routePull(context, pull, threadRef, await context.ledger.read(Infinity), made);
  const kept = { request: earlier.request, revision: { ...next.revision, startedAt: revision.startedAt } };
  return { routing: { ...routing, pull: { ...next, ...kept } }, work };
}

/** `mode: auto`: runs a routing's work, and then the plans of the dependants, to any depth. */
export async function runWithDependants(
  context: ActionContext,
  first: Routing,
  run: (work: Work[]) => Promise<WorkResult[]>,
): Promise<{ routing: Routing; finished: WorkResult[] }> {
  const finished: WorkResult[] = [];
  let step: { routing: Routing; work: Work[] } = { routing: first, work: first.work };
  do {
    finished.push(...(await run(step.work)));
    step = await routeDependants(context, step.routing, finished);
  } while (step.work.length > 0);
  return { routing: step.routing, finished };
}

/** A fleet's jobs are fixed by its route, so the report records the plans so far, and another run makes the next. */
export async function leaveDependantsToNextRun(context: ActionContext, given: Routing, finished: WorkResult[]) {
  const { routing, work } = await routeDependants(context, given, finished);
  if (!routing.pull || work.length === 0) return { routing, needsRun: false };
  const { revision, entries, request } = routing.pull;
  const pull = {
    ...routing.pull,
    revision: { ...revision, partial: { request } },
    // A `/plan` is not answered until the last of them.
    request: undefined,
    entries: entries.filter(({ cluster }) => work.every((one) => one.cluster !== cluster)),
  };
  return { routing: { ...routing, pull }, needsRun: true };
}
