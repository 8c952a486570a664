import { rm } from "node:fs/promises";
import { selectClusters } from "../flows/local/cli-context.ts";
import { planInOrder } from "../flows/local/plan-in-order.ts";
import { previewGate, protectedOf, refuseSharedStates, type LocalPlan } from "../flows/local/plan.ts";
import { findingsOf, Problem } from "../model/problem.ts";
import { exitCode, jsonText, resultJson } from "../report/json.ts";
import { planComment } from "../report/plan-comment.ts";
import { findingsText, planText, resultText } from "../report/terminal.ts";
import { openLocalLedger, openRemoteLedger, withWorkspace } from "./context.ts";
import { readPartFlags, type PartFlags } from "./part-flags.ts";
import { readPlanFile, writePlanFile } from "./plan-file.ts";
import { printError, hasColour, printOutput } from "./streams.ts";

const PARALLEL = 4;

export interface PlanFlags extends PartFlags {
  out?: string;
  json?: boolean;
  markdown?: boolean;
  detailedExitcode?: boolean;
  replace?: string[];
  upgrade?: boolean;
}

export function plan(names: string[], flags: PlanFlags): Promise<number> {
  const { replace = [], upgrade = false } = flags;
  return withWorkspace(async (workspace) => {
    const clusters = selectClusters(workspace.clusters, names, workspace.templates);
    if (replace.length > 0 && clusters.length > 1) {
      throw new Problem({
        what: "--replace needs exactly one cluster.",
        fix: "Run `slipway plan CLUSTER --replace ADDRESS`.",
      });
    }
    const part = readPartFlags("plan", flags, clusters);
    // A plan needs the ledger only for pinned versions, so it is still useful offline.
    const remoteLedger = await openRemoteLedger(workspace.repo).catch((error: unknown) => {
      printError(
        `The remote's ledger could not be read, so this plan goes without it.\n${findingsText(findingsOf(error))}`,
      );
      return undefined;
    });
    const context = { ...workspace, ledger: remoteLedger ?? openLocalLedger(workspace.repo) };
    const snapshot = await context.ledger.read();
    const plans = await refuseSharedStates(
      context,
      await planInOrder(context, clusters, snapshot, {
        replace,
        part,
        upgrade,
        parallel: PARALLEL,
        withDependants: true,
      }),
      snapshot,
    );
    const results = plans.map(({ result }) => result);
    const code = exitCode(results, { detailed: flags.detailedExitcode ?? false });
    if (flags.out !== undefined) await saveOrRemovePlanFile(flags.out, plans, code === 1);

    const unplanned = plans.filter(({ record }) => !record).map(({ result }) => result);
    if (flags.json) printOutput(jsonText(resultJson(results)));
    else if (unplanned.length < plans.length)
      printOutput(flags.markdown ? formatPlansAsMarkdown(plans) : formatPlansAsText(plans, process.stdout));
    if (unplanned.length > 0) printError(resultText(unplanned, { colour: hasColour(process.stderr) }));
    return code;
  });
}

/** A failed plan writes no file, and removes an older one that could be mistaken for its result. */
async function saveOrRemovePlanFile(file: string, plans: LocalPlan[], failed: boolean): Promise<void> {
  if (!failed)
    return writePlanFile(
      file,
      plans.flatMap(({ record }) => record ?? []),
    );
  if (await readPlanFile(file).catch(() => undefined)) await rm(file);
}

export function formatPlansAsMarkdown(plans: LocalPlan[]): string {
  return planComment({ gate: previewGate(plans), prefix: "/", stage: "preview" });
}

export function formatPlansAsText(plans: LocalPlan[], stream: NodeJS.WriteStream): string {
  const protectedByCluster = Object.fromEntries(plans.map(({ result }) => [result.name, protectedOf(result)]));
  return planText(
    plans.flatMap(({ record }) => record ?? []),
    { colour: hasColour(stream), protected: protectedByCluster },
  );
}
