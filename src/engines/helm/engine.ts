import type { HelmSettings } from "../../model/cluster.ts";
import { succeeded } from "../../model/diagnostic.ts";
import type { Engine, StageContext } from "../../model/engine.ts";
import type { Shell } from "../../model/shell.ts";
import type { HelmStage } from "./stage.ts";

/** One Helm release. Its code is loaded on first use, so that other runs do not pay for it. */
export function helmEngine(context: StageContext, settings: HelmSettings, shell: Shell): Engine {
  let loaded: Promise<HelmStage> | undefined;
  const stage = () =>
    (loaded ??= import("./stage.ts").then(({ helmStage }) => helmStage({ context, settings, shell })));
  return {
    init: async (attempt) => (await stage()).init(attempt),
    plan: async (request, attempt) => (await stage()).plan(request, attempt),
    preview: async (attempt) => (await stage()).preview(attempt),
    planFile: async () => (await stage()).planFile(),
    apply: async (attempt, onChange) => (await stage()).apply(attempt, onChange),
    recoverApply: async () => (await stage()).recoverApply(),
    ready: async (attempt, onWaiting) => (await stage()).ready(attempt, onWaiting),
    rendered: async () => (await stage()).rendered(),
    unlock: async (attempt) => (await stage()).unlock(attempt),
    outputs: () => Promise.resolve(succeeded({})),
  };
}
