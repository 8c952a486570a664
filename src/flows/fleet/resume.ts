import * as z from "zod";
import { Problem } from "../../model/problem.ts";

/** Runs that may follow from one event. Work that keeps coming is left to the runs that its own events start. */
export const RUNS = 20;
/** GitHub takes 65,535 characters of inputs. A name that is left out costs one more try. */
const NAMES = 400;

const names = z.array(z.string());
const schema = z.object({
  version: z.literal(1),
  run: z.number().int().positive(),
  skip: names,
  resumed: names,
  /** Plans that there was no room for: a pull request's, else a sweep's, from this environment on. */
  plans: z.object({ pull: z.number().int().optional(), from: z.string() }).optional(),
});

/** What a run of the fleet workflow hands to the next. It says where to look, and approves nothing. */
export type Resume = Omit<z.infer<typeof schema>, "version">;

export function resumeText({ skip, resumed, ...rest }: Resume): string {
  return JSON.stringify({ version: 1, ...rest, skip: skip.slice(0, NAMES), resumed: resumed.slice(0, NAMES) });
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
