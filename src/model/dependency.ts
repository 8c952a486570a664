import type { Output } from "./engine.ts";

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
