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
    init: async (bounds) => (await stage()).init(bounds),
    plan: async (request, bounds) => (await stage()).plan(request, bounds),
    preview: async (bounds) => (await stage()).preview(bounds),
    planFile: async () => (await stage()).planFile(),
    apply: async (bounds, onChange) => (await stage()).apply(bounds, onChange),
    aftermath: async () => (await stage()).aftermath(),
    ready: async (bounds, onWaiting) => (await stage()).ready(bounds, onWaiting),
    rendered: async () => (await stage()).rendered(),
    unlock: async (bounds) => (await stage()).unlock(bounds),
    outputs: () => Promise.resolve(succeeded({})),
  };
}
