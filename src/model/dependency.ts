import type { Digest } from "../lib/digest.ts";
import type { Output } from "./output.ts";

/*
 * How a stage reads the outputs of another spec's stage. What it reads is found in its files, with no engine, because
 * routing runs none of the repository's code. Values that are not stored yet reach the engine in `StagePlanRequest`.
 */

/** Equal for one state or one unit, however it is written. It is only ever compared. */
export type StateAddress = string;

/** A Terragrunt unit, by its folder: from the repository's root, with symlinks followed. */
export function unitAddress(dir: string): StateAddress {
  return `unit ${dir}`;
}

/** One block that reads another state: `terraform_remote_state`, or Terragrunt's `dependency`. */
export interface StateRead {
  address: StateAddress;
  /**
   * The key under which the engine takes values for this block, unique in its stage. Missing when the engine cannot
   * be handed any, and then the stage is deferred whenever what it reads is changing.
   */
  handle?: string;
  /** The outputs that are read. "all" when the text does not tell. */
  outputs: string[] | "all";
  /** The file that holds the block, from the repository's root. */
  file: string;
}

/** What a stage's files say of it. A block whose target the text does not tell is left out. */
export interface StageLinks {
  /** Each address by which another stage may read this one. */
  addresses: StateAddress[];
  reads: StateRead[];
}

/**
 * By `StateRead.handle`: the outputs to plan with, in place of all that is stored there, which may be nothing yet.
 * Each output that the block reads is among them, unless it will not exist, and each value is fully known.
 */
export type GivenOutputs = Record<string, Record<string, Output>>;

/** One stage of one cluster, with that cluster's spec. */
export interface StageRef {
  cluster: string;
  spec: string;
  stage: string;
}

/** A stage reads the outputs of another spec's stage. "state" is a `StateRead`, which nobody wrote in a spec. */
export interface Dependency extends Omit<StateRead, "address"> {
  reader: StageRef & { renamedFrom?: string; isPresent: boolean };
  upstream: StageRef & { isTornDown: boolean };
  via: "varsFrom" | "needs" | "state";
}

/** Both ends stay, so a change to the outputs reaches the reader. */
export function isLive({ reader, upstream }: Dependency): boolean {
  return reader.isPresent && !upstream.isTornDown;
}

/** Those of `names` that it reads. */
export function readAmong({ outputs }: Pick<Dependency, "outputs">, names: string[]): string[] {
  return outputs === "all" ? names : names.filter((name) => outputs.includes(name));
}

/** `CLUSTER/STAGE.OUTPUT` */
export function outputName({ cluster, stage }: StageRef, output?: string): string {
  return `${cluster}/${stage}${output === undefined ? "" : `.${output}`}`;
}

/** The outputs of one other cluster that a cluster reads, and that change. Each is an `outputName`. */
export interface ChangedOutputs {
  cluster: string;
  outputs: string[];
}

/** A merged pull request under which a cluster changed its outputs. */
export interface UpstreamPull {
  number: number;
  policyAt: string;
  /** The token of its own edits to that cluster, and to each whose outputs led there. */
  tokens: Record<string, Digest>;
}

/** In a reader's record: an apply has begun to change outputs that it reads. */
export interface UpstreamChange extends ChangedOutputs {
  /** The record's `upstreamCount` when it was noted. */
  id: number;
  /** None when the apply answered to a cluster issue, or came from a terminal. */
  pulls: UpstreamPull[];
}

/** By stage and name: outputs as they are stored. One that is sensitive has no value. */
export type RecordedOutputs = Record<string, Record<string, Partial<Output>>>;
