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
    plan: async (request, attempt) => (await stage()).plan(request, attempt),
    preview: async (attempt) => (await stage()).preview(attempt),
    planFile: async () => (await stage()).planFile(),
    apply: async (attempt, onChange) => (await stage()).apply(attempt, onChange),
    recoverApply: async () => (await stage()).recoverApply(),
    ready: async (attempt, onWaiting) => (await stage()).ready(attempt, onWaiting),
    rendered: async () => (await stage()).rendered(),
    outputs: () => Promise.resolve(succeeded({})),
  };
}
