import type { OpenEngine } from "../model/engine.ts";
import type { Shell } from "../model/shell.ts";
import { helmEngine } from "./helm/engine.ts";
import { manifestsEngine } from "./manifests/engine.ts";
import { scriptEngine } from "./script/engine.ts";
import { terraformEngine } from "./terraform/engine.ts";
import { terragruntEngine } from "./terraform/terragrunt/engine.ts";

export function createEngineOpener(shell: Shell): OpenEngine {
  return (context) => {
    const { engine } = context.stage;
    switch (engine.kind) {
      case "terraform":
        return terraformEngine(context, engine, shell);
      case "terragrunt":
        return terragruntEngine(context, engine, shell);
      case "manifests":
        return manifestsEngine(context, engine, shell);
      case "helm":
        return helmEngine(context, engine, shell);
      case "script":
        return scriptEngine(context, engine, shell);
    }
  };
}
