import type { ManifestsSettings } from "../../model/cluster.ts";
import type { Engine, StageContext } from "../../model/engine.ts";
import type { Shell } from "../../model/shell.ts";
import { lazyEngine } from "../lazy.ts";

/** Kubernetes objects, applied server-side. */
export function manifestsEngine(context: StageContext, settings: ManifestsSettings, shell: Shell): Engine {
  return lazyEngine(async () => {
    const { LoadedManifestsEngine } = await import("./loaded-engine.ts");
    return new LoadedManifestsEngine({ context, settings, shell });
  });
}
