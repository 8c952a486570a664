import type { ManifestsSettings } from "../../model/cluster.ts";
import { succeeded } from "../../model/diagnostic.ts";
import type { Engine, StageContext } from "../../model/engine.ts";
import type { Shell } from "../../model/shell.ts";
import type { ManifestsStage } from "./stage.ts";

/** Kubernetes objects, applied server-side. Its code is loaded on first use, so that other runs do not pay for it. */
export function manifestsEngine(context: StageContext, settings: ManifestsSettings, shell: Shell): Engine {
  let loaded: Promise<ManifestsStage> | undefined;
  const stage = () =>
    (loaded ??= import("./stage.ts").then(({ ManifestsStage }) => new ManifestsStage({ context, settings, shell })));
  return {
    init: () => Promise.resolve(succeeded(undefined)),
    plan: async (request, bounds) => (await stage()).plan(request, bounds),
    preview: async (bounds) => (await stage()).preview(bounds),
    planFile: async () => (await stage()).planFile(),
    apply: async (bounds, onChange) => (await stage()).apply(bounds, onChange),
    aftermath: async () => (await stage()).aftermath(),
    ready: async (bounds, onWaiting) => (await stage()).ready(bounds, onWaiting),
    rendered: async () => (await stage()).rendered(),
    outputs: () => Promise.resolve(succeeded({})),
  };
}
