import { rm } from "node:fs/promises";
import pLimit from "p-limit";
import { selectClusters } from "../flows/local/cli-context.ts";
import { planLocally, previewGate, protectedOf, refuseSharedStates, type LocalPlan } from "../flows/local/plan.ts";
import { findingsOf, Problem } from "../model/problem.ts";
import { exitCode, jsonText, resultJson } from "../report/json.ts";
import { planComment } from "../report/plan-comment.ts";
import { findingsText, planText, resultText } from "../report/terminal.ts";
import { openLocalLedger, openRemoteLedger, withWorkspace } from "./context.ts";
import { readPlanFile, writePlanFile } from "./plan-file.ts";
import { err, hasColour, out } from "./streams.ts";

const PARALLEL = 4;

export interface PlanFlags {
  out?: string;
  json?: boolean;
  markdown?: boolean;
  detailedExitcode?: boolean;
  replace?: string[];
  upgrade?: boolean;
}

export function plan(names: string[], flags: PlanFlags): Promise<number> {
  const { replace = [], upgrade = false } = flags;
  return withWorkspace(async (place) => {
    const clusters = selectClusters(place.clusters, names);
    if (replace.length > 0 && clusters.length > 1) {
      throw new Problem({
        what: "--replace needs exactly one cluster.",
        fix: "Run `slipway plan CLUSTER --replace ADDRESS`.",
      });
    }
    // A plan only reads its pinned versions from the ledger, so it is still of use on a train.
    const shared = await openRemoteLedger(place.repo).catch((error: unknown) => {
      err(`The remote's ledger could not be read, so this plan goes without it.\n${findingsText(findingsOf(error))}`);
      return undefined;
    });
    const context = { ...place, ledger: shared ?? openLocalLedger(place.repo) };
    const snapshot = await context.ledger.read();
    const plans = await refuseSharedStates(
      context,
      await pLimit(PARALLEL).map(clusters, (cluster) => planLocally(context, cluster, snapshot, { replace, upgrade })),
      snapshot,
    );
    const results = plans.map(({ result }) => result);
    const code = exitCode(results, { detailed: flags.detailedExitcode ?? false });
    if (flags.out !== undefined) await save(flags.out, plans, code === 1);

    const unplanned = plans.filter(({ record }) => !record).map(({ result }) => result);
    if (flags.json) out(jsonText(resultJson(results)));
    else if (unplanned.length < plans.length) out(flags.markdown ? markdownOf(plans) : textOf(plans, process.stdout));
    if (unplanned.length > 0) err(resultText(unplanned, { colour: hasColour(process.stderr) }));
    return code;
  });
}

/** A plan that failed leaves no file, and no older one that could be taken for it. */
async function save(file: string, plans: LocalPlan[], failed: boolean): Promise<void> {
  if (!failed)
    return writePlanFile(
      file,
      plans.flatMap(({ record }) => record ?? []),
    );
  if (await readPlanFile(file).catch(() => undefined)) await rm(file);
}

export function markdownOf(plans: LocalPlan[]): string {
  return planComment({ gate: previewGate(plans), prefix: "/", stage: "preview" });
}

export function textOf(plans: LocalPlan[], stream: NodeJS.WriteStream): string {
  const guarded = Object.fromEntries(plans.map(({ result }) => [result.name, protectedOf(result)]));
  return planText(
    plans.flatMap(({ record }) => record ?? []),
    { colour: hasColour(stream), protected: guarded },
  );
}
