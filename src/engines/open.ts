import type { OpenEngine } from "../model/engine.ts";
import { Problem } from "../model/problem.ts";
import type { Shell } from "../model/shell.ts";
import { manifestsEngine } from "./manifests/engine.ts";
import { scriptEngine } from "./script/engine.ts";
import { terraformEngine } from "./terraform/engine.ts";

export function enginesOn(shell: Shell): OpenEngine {
  return (context) => {
    const { engine } = context.stage;
    if (engine.kind === "terraform") return terraformEngine(context, engine, shell);
    if (engine.kind === "manifests") return manifestsEngine(context, engine, shell);
    if (engine.kind === "script") return scriptEngine(context, engine, shell);
    throw new Problem({ what: `The ${engine.kind} engine is not built yet.`, fix: "Use a terraform stage." });
  };
}
