import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { AttemptContext } from "../../model/engine.ts";
import type { Pins } from "../../model/plan.ts";
import type { Exit } from "../../model/shell.ts";
import { runTerraform, type TerraformCli, type TerraformStage } from "./cli.ts";
import { writePrivateJson } from "./files.ts";
import { moduleManifestPath, readInstalledModules, type InstalledModule } from "./module-manifest.ts";
import { readModuleSourcePins } from "./module-sources.ts";

/** The versions of the registry's modules, and what was fetched for the other remote ones. */
export async function readModulePins(stage: TerraformStage, attempt: AttemptContext): Promise<Pins> {
  const versions = readInstalledModules(stage.dataDir).flatMap(({ Key, Version }): [string, string][] =>
    Version ? [[`module ${Key}`, Version]] : [],
  );
  return { ...Object.fromEntries(versions), ...(await readModuleSourcePins(stage, attempt)) };
}

/**
 * No lock file covers modules, but `init` keeps an installed one that the configuration allows. So each module that
 * was installed in another version than its pin is replaced by the pinned one, and `init` runs again to check it.
 */
export async function initWithPinnedModules(
  cli: TerraformCli,
  init: () => Promise<Exit>,
  attempt: AttemptContext,
): Promise<Exit> {
  const { dataDir, context } = cli.stage;
  const tried = new Set<string>();
  for (;;) {
    const exit = await init();
    const installed = readInstalledModules(dataDir);
    const pinOf = ({ Key }: InstalledModule) => context.pins[`module ${Key}`];
    const [mismatched] = installed
      .filter((module) => module.Version && pinOf(module) && pinOf(module) !== module.Version && !tried.has(module.Key))
      .sort((a, b) => a.Key.length - b.Key.length);
    if (exit.code !== 0 || !mismatched) return exit;
    tried.add(mismatched.Key);

    const cwd = join(cli.stage.scratch, "pinned-modules", mismatched.Key);
    const TF_DATA_DIR = join(cwd, "data");
    mkdirSync(cwd, { recursive: true });
    writePrivateJson(join(cwd, "main.tf.json"), {
      module: { pinned: { source: mismatched.Source, version: pinOf(mismatched) } },
    });
    const download = await runTerraform(
      cli,
      { command: ["get"], variables: false, cwd, env: { TF_DATA_DIR } },
      attempt,
    );
    const pinned = readInstalledModules(TF_DATA_DIR).find(({ Key }) => Key === "pinned");
    // If the registry lacks the version, the pin is of another module that had this name before.
    if (!pinned && /Unresolvable module version constraint/.test(download.stderr)) continue;
    if (!pinned) return { ...download, code: download.code || 1 };
    const others = installed.filter(({ Key }) => Key !== mismatched.Key && !Key.startsWith(`${mismatched.Key}.`));
    writePrivateJson(moduleManifestPath(dataDir), {
      Modules: [...others, { ...pinned, Key: mismatched.Key, Dir: resolve(cwd, pinned.Dir) }],
    });
  }
}
