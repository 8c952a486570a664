import type { HelmSettings } from "../../model/cluster.ts";
import { succeeded } from "../../model/diagnostic.ts";
import type { Engine, StageContext } from "../../model/engine.ts";
import type { Shell } from "../../model/shell.ts";
import type { LoadedHelmEngine } from "./loaded-engine.ts";

/** One Helm release. Its code is loaded on first use, so that other runs do not pay for it. */
export function helmEngine(context: StageContext, settings: HelmSettings, shell: Shell): Engine {
  let loaded: Promise<LoadedHelmEngine> | undefined;
  const load = () =>
    (loaded ??= import("./loaded-engine.ts").then(({ loadHelmEngine }) =>
      loadHelmEngine({ context, settings, shell }),
    ));
  return {
    init: async (attempt) => (await load()).init(attempt),
    plan: async (request, attempt) => (await load()).plan(request, attempt),
    preview: async (attempt) => (await load()).preview(attempt),
    planFile: async () => (await load()).planFile(),
    apply: async (attempt, onChange) => (await load()).apply(attempt, onChange),
    recoverApply: async () => (await load()).recoverApply(),
    ready: async (attempt, onWaiting) => (await load()).ready(attempt, onWaiting),
    rendered: async () => (await load()).rendered(),
    unlock: async (attempt) => (await load()).unlock(attempt),
    outputs: () => Promise.resolve(succeeded({})),
  };
}
