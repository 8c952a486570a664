import type { OpenEngine } from "../model/engine.ts";
import type { Host } from "../model/host.ts";
import type { Shell } from "../model/shell.ts";

/** Most runs of the action start no engine, and a plan can load them while its gate is being set. */
export function enginesOnDemand(shell: Shell): Pick<Host, "loadEngines" | "openEngine"> {
  let open: OpenEngine | undefined;
  return {
    async loadEngines() {
      open ??= (await import("./open.ts")).createEngineOpener(shell);
    },
    openEngine(context) {
      if (!open) throw new Error("An engine was opened before `loadEngines`.");
      return open(context);
    },
  };
}
