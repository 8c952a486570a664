import type { HelmSettings } from "../../model/cluster.ts";
import type { Engine, StageContext } from "../../model/engine.ts";
import type { Shell } from "../../model/shell.ts";
import { lazyEngine } from "../lazy.ts";

/** One Helm release. */
export function helmEngine(context: StageContext, settings: HelmSettings, shell: Shell): Engine {
  return lazyEngine(async () => {
    const { loadHelmEngine } = await import("./loaded-engine.ts");
    return loadHelmEngine({ context, settings, shell });
  });
}
