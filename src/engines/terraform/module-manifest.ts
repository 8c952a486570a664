import { join } from "node:path";
import { readJsonIfValid } from "./files.ts";

/** An entry of the engine's manifest of installed modules. Only a registry's modules have a version. */
export interface InstalledModule {
  Key: string;
  Source: string;
  Version?: string;
  Dir: string;
}

export function readInstalledModules(dataDir: string): InstalledModule[] {
  return (readJsonIfValid(moduleManifestPath(dataDir)) as { Modules?: InstalledModule[] } | undefined)?.Modules ?? [];
}

export function moduleManifestPath(dataDir: string): string {
  return join(dataDir, "modules", "modules.json");
}
