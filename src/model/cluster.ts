import { posix } from "node:path";
import type { Role } from "./change.ts";
import type { PreviewOf } from "./preview.ts";

/*
 * A cluster spec once it is read: defaults are filled in, durations are milliseconds, and every path and glob is
 * POSIX, normalised and relative to the repository's root ("." is the root itself). Commands stay as written,
 * and run in the folder that `holderOf` gives.
 */

export type DesiredState = "present" | "absent" | "abandoned";

export interface RetryPolicy {
  attempts: number;
  timeoutMs: number;
  extend: number;
  maxTimeoutMs: number;
  backoffMs: number;
  /** Regular expressions. */
  on: string[];
  never: string[];
}

/** `STAGE.OUTPUT`, or in `varsFrom` also `CLUSTER/STAGE.OUTPUT`. */
export interface OutputRef {
  cluster?: string;
  stage: string;
  output: string;
}

/** A number or a boolean is kept as the text that was written, so `1.30` stays "1.30". */
export type VarValue = string | null | VarValue[] | { [key: string]: VarValue };

export interface TerraformSettings {
  kind: "terraform";
  dir: string;
  binary?: "tofu" | "terraform";
  version?: string;
  workspace?: string;
  varFiles: string[];
  vars: Record<string, VarValue>;
  varsFrom: Record<string, OutputRef>;
  backendConfig: { values: Record<string, VarValue>; files: string[] };
  roles: Partial<Record<Role, string[]>>;
  rollout: "phased" | "single";
  recreateGone: boolean;
}

/** One unit. `binary` and `version` are those of the engine that it runs. */
export interface TerragruntSettings extends Pick<
  TerraformSettings,
  "dir" | "binary" | "version" | "roles" | "rollout" | "recreateGone"
> {
  kind: "terragrunt";
}

export interface ManifestsSettings {
  kind: "manifests";
  source: { path: string } | { render: string };
  prune: boolean;
}

export interface HelmSettings {
  kind: "helm";
  /** A folder in the repository, or a chart's name in `repo`, or an `oci://` reference. */
  chart: { dir: string } | { name: string; repo?: string };
  version?: string;
  release: string;
  namespace: string;
  values: string[];
  secretValues: string[];
}

export interface ScriptSettings {
  kind: "script";
  plan: string;
  apply: string;
}

export type EngineSettings = TerraformSettings | TerragruntSettings | ManifestsSettings | HelmSettings | ScriptSettings;

export type ReadyCheck = { nodes: { min: number } } | { http: string } | { command: string };

export type KubeconfigSource = { output: OutputRef } | { command: string } | { file: string } | { env: string };

export interface Stage {
  name: string;
  state: DesiredState;
  engine: EngineSettings;
  /** The cluster's, with the stage's own on top. */
  retry: RetryPolicy;
  volatile: string[];
  ready: ReadyCheck[];
}

export interface AssetSettings {
  /** `assets: false` */
  disabled?: true;
  dir?: string;
  branch?: string;
  files: string[];
  encryptTo: string[];
}

export interface Cluster {
  name: string;
  /** The spec, and the folder that holds it. */
  file: string;
  dir: string;
  /** The files that it extends, the nearest first, with the symlinks that lead to them. */
  bases?: string[];
  /** The base that holds each inherited key, to two levels: `kubeconfig.command`, `stages.NAME.script.plan`. */
  inherited?: Record<string, string>;
  state: DesiredState;
  renamedFrom?: string;
  /** With the clusters that `needs` and `varsFrom` name. */
  after: string[];
  /** Where those add any: `after` as it was written. */
  writtenAfter?: string[];
  needs?: string[];
  watch: string[];
  ignore: string[];
  env: Record<string, string>;
  setup?: string;
  kubeconfig?: KubeconfigSource;
  stages: Stage[];
  assets: AssetSettings;
  /** Set on a template, which is never applied itself. */
  preview?: { ttlMs: number };
  /** Set on a cluster that was made from a template. */
  previewOf?: PreviewOf;
}

/** The spec or base that holds a key of the cluster, or of its `stage`. Its problems point there, and its command runs there. */
export function holderOf(cluster: Cluster, key: string, stage?: Pick<Stage, "name">): { file: string; dir: string } {
  const base = cluster.inherited?.[stage ? `stages.${stage.name}.${key}` : key];
  return base === undefined ? { file: cluster.file, dir: cluster.dir } : { file: base, dir: posix.dirname(base) };
}

/** It is a preview that is to be torn down. No spec says so: its record does. */
export function isTeardown({ previewOf, state }: Pick<Cluster, "previewOf" | "state">): boolean {
  return previewOf !== undefined && state === "absent";
}
