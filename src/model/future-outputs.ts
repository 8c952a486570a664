import * as z from "zod";

const futureOutputSchema = z.object({
  changes: z.boolean(),
  value: z.unknown().optional(),
  type: z.unknown().optional(),
  /** Why it has no `value`. */
  lacks: z.enum(["unknown", "sensitive", "removed"]).optional(),
});
/** An output as it will be after a plan is applied. */
export type FutureOutput = z.infer<typeof futureOutputSchema>;

/** By stage and name: the outputs that other specs read, of each stage that changes any of those. */
export const futureOutputsSchema = z.record(z.string(), z.record(z.string(), futureOutputSchema));
export type FutureOutputs = z.infer<typeof futureOutputsSchema>;

/** By `CLUSTER/STAGE`: what a plan is told of the stages that it reads. One that is missing stays as it is stored. */
export type UpstreamFuture = Record<string, FutureOutputs[string] | "deferred">;
