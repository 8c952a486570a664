import * as z from "zod";
import { Problem } from "../../model/problem.ts";

/** How many workflow runs one event may lead to. Later work is left to the runs that its own events start. */
export const MAX_CHAINED_RUNS = 20;
/** GitHub takes 65,535 characters of inputs. A cluster that is cut from a list is merely tried once more. */
const MAX_NAMES = 400;

const names = z.array(z.string());
const schema = z.object({
  version: z.literal(1),
  run: z.number().int().positive(),
  skip: names,
  resumed: names,
  /** The first run was a sweep, so each names the clusters that it leaves parked. */
  sweep: z.boolean().optional(),
  /** Plans that did not fit in the matrix: those of `pull`, or else of a sweep, from the environment `from` on. */
  plans: z.object({ pull: z.number().int().optional(), from: z.string() }).optional(),
});

/** What a run of the fleet workflow passes to the next. It says where to look, and approves nothing. */
export type Resume = Omit<z.infer<typeof schema>, "version">;

export function resumeText({ skip, resumed, ...rest }: Resume): string {
  return JSON.stringify({ version: 1, ...rest, skip: skip.slice(0, MAX_NAMES), resumed: resumed.slice(0, MAX_NAMES) });
}

export function readResume(text: string): Resume {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw new Problem({
      what: "The input resume is not what this version of Slipway wrote.",
      fix: "Leave it empty when you start the workflow by hand.",
    });
  }
}
