import { randomUUID } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";
import * as z from "zod";
import { MAX_PLAN_BYTES, planTooLarge } from "../engines/terraform/plan-size.ts";
import type { SavedClusterPlan } from "../flows/local/approval.ts";
import type { PlanRecord } from "../model/plan-record.ts";
import { clusterPlanSchema } from "../model/plan.ts";
import { Problem } from "../model/problem.ts";
import { systemDisk } from "../system/disk.ts";

/** Only a file with a partial plan has version 2, so that a release which would take it for a whole plan refuses it. */
const PLAN_FILE_VERSION = 2;

const headerSchema = z.object({ slipwayPlan: z.number().int().positive() });
const bodySchema = z.object({
  id: z.string(),
  plans: z.array(
    z.object({
      plan: clusterPlanSchema,
      inputs: z.string(),
      basis: z.object({ rules: z.number(), observed: z.array(z.string()) }).optional(),
      seq: z.number().int().nonnegative(),
    }),
  ),
});

export interface PlanFile {
  /** Recorded in the journal, so that the file cannot approve the same change twice. */
  id: string;
  plans: SavedClusterPlan[];
}

export async function writePlanFile(file: string, records: PlanRecord[]): Promise<void> {
  const plans = records.map(({ plan, inputs, seq, edits: { rules, observed } }) => ({
    plan,
    inputs,
    seq,
    basis: { rules, observed },
  }));
  const version = plans.some(({ plan }) => plan.part) ? PLAN_FILE_VERSION : 1;
  const text = `${JSON.stringify({ slipwayPlan: version, id: randomUUID(), plans })}\n`;
  await systemDisk.write(resolve(file), text).catch((error: NodeJS.ErrnoException) => {
    throw new Problem({
      what: `${file} could not be written (${error.code ?? error.message}).`,
      fix: "Give --out another path.",
    });
  });
}

/** Reads a file that was named on the command line. `fix` is the advice to give if that fails. */
export async function readFileArgument(file: string, fix: string): Promise<Uint8Array> {
  const size = (await stat(file).catch(() => undefined))?.size ?? 0;
  if (size > MAX_PLAN_BYTES) throw planTooLarge(file);
  return readFile(file).catch((error: NodeJS.ErrnoException) => {
    const why = error.code === "ENOENT" ? "does not exist" : `could not be read (${error.code ?? error.message})`;
    throw new Problem({ what: `${file} ${why}.`, fix });
  });
}

export async function readPlanFile(file: string): Promise<PlanFile> {
  const fix = "Make one with `slipway plan --out FILE`.";
  const text = new TextDecoder().decode(await readFileArgument(file, fix));
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch {
    throw new Problem({ what: `${file} is cut short, or is no plan file of Slipway's.`, fix });
  }
  const version = headerSchema.safeParse(data).data?.slipwayPlan;
  if (version !== undefined && version > PLAN_FILE_VERSION) {
    throw new Problem({
      what: `${file} has version ${version}, and was made by a newer Slipway.`,
      fix: "Upgrade Slipway, or plan again.",
    });
  }
  if (version === undefined || !bodySchema.safeParse(data).success) {
    throw new Problem({ what: `${file} is damaged, or is no plan file of Slipway's.`, fix });
  }
  return data as PlanFile;
}
