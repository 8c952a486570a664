import type { ManifestsSettings } from "../../model/cluster.ts";
import { succeeded } from "../../model/diagnostic.ts";
import type { Engine, StageContext } from "../../model/engine.ts";
import type { Shell } from "../../model/shell.ts";
import type { LoadedManifestsEngine } from "./loaded-engine.ts";

/** Kubernetes objects, applied server-side. Its code is loaded on first use, so that other runs do not pay for it. */
export function manifestsEngine(context: StageContext, settings: ManifestsSettings, shell: Shell): Engine {
  let loaded: Promise<LoadedManifestsEngine> | undefined;
  const load = () =>
    (loaded ??= import("./loaded-engine.ts").then(
      ({ LoadedManifestsEngine }) => new LoadedManifestsEngine({ context, settings, shell }),
    ));
  return {
    init: () => Promise.resolve(succeeded(undefined)),
    plan: async (request, attempt) => (await load()).plan(request, attempt),
    preview: async (attempt) => (await load()).preview(attempt),
    planFile: async () => (await load()).planFile(),
    apply: async (attempt, onChange) => (await load()).apply(attempt, onChange),
    recoverApply: async () => (await load()).recoverApply(),
    ready: async (attempt, onWaiting) => (await load()).ready(attempt, onWaiting),
    rendered: async () => (await load()).rendered(),
    outputs: () => Promise.resolve(succeeded({})),
  };
}
