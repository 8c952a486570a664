import { rm } from "node:fs/promises";
import pLimit from "p-limit";
import { choose } from "../flows/desk.ts";
import { apart, planLocally, previewGate, protectedOf, type LocalPlan } from "../flows/local-plan.ts";
import { findingsOf, Problem } from "../model/problem.ts";
import { planComment } from "../report/comment.ts";
import { exitCode, jsonText, resultJson } from "../report/json.ts";
import { findingsText, planText, resultText } from "../report/terminal.ts";
import { readPlanFile, writePlanFile } from "./plan-file.ts";
import { err, hasColour, out } from "./streams.ts";
import { atWorkplace, ownLedger, sharedLedger } from "./wire.ts";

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
  return atWorkplace(async (place) => {
    const clusters = choose(place.clusters, names);
    if (replace.length > 0 && clusters.length > 1) {
      throw new Problem({
        what: "--replace needs exactly one cluster.",
        fix: "Run `slipway plan CLUSTER --replace ADDRESS`.",
      });
    }
    // A plan only reads its pinned versions from the ledger, so it is still of use on a train.
    const shared = await sharedLedger(place.repo).catch((error: unknown) => {
      err(`The remote's ledger could not be read, so this plan goes without it.\n${findingsText(findingsOf(error))}`);
      return undefined;
    });
    const desk = { ...place, ledger: shared ?? ownLedger(place.repo) };
    const books = await desk.ledger.read();
    const plans = await apart(
      desk,
      await pLimit(PARALLEL).map(clusters, (cluster) => planLocally(desk, cluster, books, { replace, upgrade })),
      books,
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
