import * as z from "zod";

/**
 * What `--target` and `--stage` limit a plan to. With no `targets` the stages are whole. In a request, no `stages` means
 * any; a plan names those that it holds.
 */
export const planPartSchema = z.object({ targets: z.array(z.string()), stages: z.array(z.string()) });
export type PlanPart = z.infer<typeof planPartSchema>;

/** Nothing when neither flag was given. */
export function toPlanPart(targets: string[] = [], stages: string[] = []): PlanPart | undefined {
  if (targets.length + stages.length === 0) return undefined;
  return { targets: [...new Set(targets)], stages: [...new Set(stages)] };
}

/** A target also stands for each instance of a resource, and for all that is in a module. */
export function isTargeted(address: string, target: string): boolean {
  const isPrefix = !isKubernetesAddress(target) && [".", "["].some((next) => address.startsWith(target + next));
  return address === target || isPrefix;
}

/** `Kind/name`. A Terraform address has a slash only in a key. */
export function isKubernetesAddress(address: string): boolean {
  return /^[^["]*\//.test(address);
}
