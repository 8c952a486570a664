import type { OpenEngine } from "../model/engine.ts";
import type { Shell } from "../model/shell.ts";
import { helmEngine } from "./helm/engine.ts";
import { manifestsEngine } from "./manifests/engine.ts";
import { scriptEngine } from "./script/engine.ts";
import { terraformEngine } from "./terraform/engine.ts";

export function enginesOn(shell: Shell): OpenEngine {
  return (context) => {
    const { engine } = context.stage;
    if (engine.kind === "terraform") return terraformEngine(context, engine, shell);
    if (engine.kind === "manifests") return manifestsEngine(context, engine, shell);
    if (engine.kind === "helm") return helmEngine(context, engine, shell);
    return scriptEngine(context, engine, shell);
  };
}
