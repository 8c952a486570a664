import type { HelmSettings } from "../../model/cluster.ts";
import type { StageContext } from "../../model/engine.ts";
import type { Shell } from "../../model/shell.ts";

export interface HelmStage {
  context: StageContext;
  settings: HelmSettings;
  shell: Shell;
}
