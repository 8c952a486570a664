import * as z from "zod";

/**
 * The edition of the rules that find inputs. A digest compares only with one that was made by the same rules, so every
 * released edition can still be run. What is stored with no edition was made by the first.
 */
export const INPUT_RULES = 2;
export const FIRST_INPUT_RULES = 1;

/** All that decides, beside a tree, which files are a cluster's inputs. */
export interface InputBasis {
  /** By default, `INPUT_RULES`. */
  rules?: number;
  /** Files that a plan or an apply was seen to read. */
  observed?: readonly string[];
}

/** A step that reads more files than this, beyond the known inputs, teaches nothing. */
export const MAX_OBSERVED = 1000;

const paths = z.array(z.string().max(4096)).max(MAX_OBSERVED);

/** What was seen of the files that a plan or an apply read. */
export const observationSchema = z.object({
  /** Tracked files that were read, and that no text names. */
  files: paths,
  /** Those that were not known to be inputs before. */
  learnt: paths,
  /** Steps that read nearly everything, and so taught nothing. */
  tooBroad: z.array(z.string().max(400)),
  /** The file system keeps no access times. */
  unavailable: z.boolean().optional(),
});
export type Observation = z.infer<typeof observationSchema>;

/** A cluster's inputs that no text names, by what read them. */
export interface ObservedInputs {
  plan: string[];
  apply: string[];
}

/** A pull request's change to a setting that takes things out of a reviewer's sight. */
export interface ExclusionChange {
  key: "ignore" | "volatile";
  stage?: string;
  added: string[];
  removed: string[];
}

export function listObserved(record: { observed?: ObservedInputs } | undefined): string[] {
  return [...new Set([...(record?.observed?.plan ?? []), ...(record?.observed?.apply ?? [])])];
}
