import type { Role } from "./change.ts";
import type { EngineSettings, OutputRef, Stage, TerraformSettings } from "./cluster.ts";

/** Where a stage keeps its state, as far as its spec says. */
export type StateLocationSettings = Pick<TerraformSettings, "dir" | "workspace" | "backendConfig">;

/** All that the rest of Slipway may know about a stage's engine. No trait has a default, so a new engine states each. */
export interface EngineTraits {
  /** It owns a state, whose identity is recorded and checked, and which no other stage may share. */
  state: StateLocationSettings | undefined;
  /** The file, from the repository's root, in which the tool leaves state that it could not save. */
  unsavedStateFile: string | undefined;
  /** Later stages can read its outputs, and they are committed as assets. */
  hasOutputs: boolean;
  /** It writes to the cluster's API server, and fails without a kubeconfig. */
  needsCluster: boolean;
  /** Its plan may read the cluster, so it is deferred until an earlier stage has created that. */
  plansAgainstCluster: boolean;
  /** Its control plane and node groups are rolled out in phases. */
  phased: boolean;
  /** The addresses that `--target` can name in it. With none, it is only ever applied whole. */
  targets: "terraform" | "kubernetes" | undefined;
  /** The outputs of earlier stages that it takes, by variable. */
  varsFrom: Record<string, OutputRef>;
  /** Address patterns by role, on top of the built-in table. */
  roles: Partial<Record<Role, string[]>>;
}

type SettingsByKind = { [Settings in EngineSettings as Settings["kind"]]: Settings };

const TRAITS: { [Kind in keyof SettingsByKind]: (settings: SettingsByKind[Kind]) => EngineTraits } = {
  terraform: ({ dir, workspace, backendConfig, rollout, varsFrom, roles }) => ({
    state: { dir, workspace, backendConfig },
    unsavedStateFile: `${dir}/errored.tfstate`,
    hasOutputs: true,
    needsCluster: false,
    plansAgainstCluster: false,
    phased: rollout === "phased",
    targets: "terraform",
    varsFrom,
    roles,
  }),
  terragrunt: ({ dir, rollout, roles }) => ({
    state: { dir, backendConfig: { values: {}, files: [] } },
    unsavedStateFile: `${dir}/errored.tfstate`,
    hasOutputs: true,
    needsCluster: false,
    plansAgainstCluster: false,
    phased: rollout === "phased",
    targets: "terraform",
    varsFrom: {},
    roles,
  }),
  manifests: () => ({
    state: undefined,
    unsavedStateFile: undefined,
    hasOutputs: false,
    needsCluster: true,
    plansAgainstCluster: true,
    phased: true,
    targets: "kubernetes",
    varsFrom: {},
    roles: {},
  }),
  helm: () => ({
    state: undefined,
    unsavedStateFile: undefined,
    hasOutputs: false,
    needsCluster: true,
    plansAgainstCluster: true,
    phased: false,
    targets: undefined,
    varsFrom: {},
    roles: {},
  }),
  script: () => ({
    state: undefined,
    unsavedStateFile: undefined,
    hasOutputs: false,
    needsCluster: false,
    plansAgainstCluster: true,
    phased: false,
    targets: undefined,
    varsFrom: {},
    roles: {},
  }),
};

export function traitsOf({ engine }: Pick<Stage, "engine">): EngineTraits {
  return lookUp(engine.kind, engine);
}

function lookUp<Kind extends keyof SettingsByKind>(kind: Kind, settings: SettingsByKind[Kind]): EngineTraits {
  return TRAITS[kind](settings);
}

export function needsCluster(stage: Pick<Stage, "engine">): boolean {
  return traitsOf(stage).needsCluster;
}

export function ownsState(stage: Pick<Stage, "engine">): boolean {
  return traitsOf(stage).state !== undefined;
}
