import type { Stage } from "../model/cluster.ts";

/** What the search for inputs must know of a stage's engine, apart from where it starts (see scan-spec.ts). */
export interface EnginePaths {
  /** Files of settings that are the stage's own, and so no input of other clusters that use the same folder. */
  settingsFiles: string[];
  /** Files that a run may write, which are no inputs while git does not track them. */
  generatedFiles: string[];
  /** Where the engine runs, when that is not the spec's folder. */
  cwd?: string;
  /** The value of `terraform.workspace` in a path. */
  workspace?: string;
  /** Slipway itself reads or copies its files, whether they matter or not, so what was read says nothing. */
  isReadBySlipway?: boolean;
  /** The Terragrunt unit, for which files are copied that the stage may never read. */
  unit?: string;
}

export function describeEnginePaths(engine: Stage["engine"]): EnginePaths {
  switch (engine.kind) {
    case "terraform": {
      const settingsFiles = [...engine.varFiles, ...engine.backendConfig.files];
      return { settingsFiles, generatedFiles: [], cwd: engine.dir, workspace: engine.workspace };
    }
    case "terragrunt":
      return { settingsFiles: [], generatedFiles: [], cwd: engine.dir, unit: engine.dir };
    case "helm":
      return {
        settingsFiles: [...engine.values, ...engine.secretValues],
        generatedFiles: engine.secretValues,
        isReadBySlipway: true,
      };
    case "manifests":
      return { settingsFiles: [], generatedFiles: [], isReadBySlipway: "path" in engine.source };
    case "script":
      return { settingsFiles: [], generatedFiles: [] };
  }
}
