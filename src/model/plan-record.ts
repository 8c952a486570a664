import { digestOf, type Digest } from "../lib/digest.ts";
import type { PolicyCheck } from "./check.ts";
import type { ChangedOutputs } from "./dependency.ts";
import type { ExclusionChange } from "./inputs.ts";
import type { PlanData } from "./plan.ts";
import type { PlannedPreview } from "./preview.ts";

/** Stands in a cluster's place for a pull request's edits to the policy, OWNERS and CODEOWNERS. */
export const GOVERNANCE = "(policy)";

/** A cluster's plan as the ledger keeps it. */
export interface PlanRecord extends PlanData, PlanMetadata {
  id: Digest;
}

/** What a plan was made from, and what decides who must approve it. */
export interface PlanMetadata {
  /** The cluster's inputs in the tree that was planned. */
  inputs: Digest;
  /** The length of the cluster's journal when planning began. */
  seq: number;
  edits: Edits;
  /** The cluster's spec. Its owners approve edited files that have no owner. */
  spec?: string;
  /** The files that the spec extends. Its owners approve an edit to one of them too. */
  bases?: string[];
  /** The clusters that it is applied after. */
  after?: string[];
  /** The changing outputs of other clusters that it reads. */
  upstream?: ChangedOutputs[];
  /** Of the values that it was given for those, and of who reads its own. */
  links?: Digest;
  /** The policy's `checks` that were run on it. */
  checks?: PolicyCheck[];
  /** Other names whose rules apply too: a cluster's former name, or for `GOVERNANCE` the clusters whose rules change. */
  governs?: string[];
  /** For `GOVERNANCE`: the specs of those clusters, and of clusters whose owners change. */
  guarded?: string[];
  /** It stands for edits to a template's inputs, which are approved with no plan. */
  isTemplate?: boolean;
  previewOf?: PlannedPreview;
}

/** Whether it is a plan of a cluster that the default branch declares. */
export function isAppliedOnMerge({ plan, isTemplate, previewOf }: PlanRecord): boolean {
  return plan.cluster !== GOVERNANCE && !isTemplate && !previewOf;
}

/** What a pull request itself does to a cluster's inputs. */
export interface Edits {
  /** Equal in two plans only when the edits are the same, across rebases too. */
  token: Digest;
  /** For a dependant, `token` is made of these: its own, and by cluster those of the edits that change what it reads. */
  own?: Digest;
  upstream?: Record<string, Digest>;
  /** Of each edited file's content before and after. */
  digest: Digest;
  /** Of the files that the edits make into inputs without touching them. */
  adopted?: Digest;
  /** The commit that holds them. */
  head: string;
  files: string[];
  /** The basis that `digest` was made on: the edition of the rules, and the observed ones among `files`. */
  rules?: number;
  observed?: string[];
  /** Those of `files` that the edits' own `ignore` leaves out. */
  hidden?: string[];
  exclusions?: ExclusionChange[];
}

export function hasNoEdits({ files, adopted, upstream = {} }: Edits): boolean {
  return files.length === 0 && adopted === digestOf([]) && Object.keys(upstream).length === 0;
}
