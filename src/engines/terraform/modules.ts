import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { AttemptContext } from "../../model/engine.ts";
import type { Pins } from "../../model/plan.ts";
import type { Exit } from "../../model/shell.ts";
import { runCli, type Cli } from "./cli.ts";
import { readJson, writeJson } from "./files.ts";

/** An entry of the engine's manifest of installed modules. Only a registry's modules have a version. */
interface Installed {
  Key: string;
  Source: string;
  Version?: string;
  Dir: string;
}

export function modulePins(dataDir: string): Pins {
  return Object.fromEntries(
    installedIn(dataDir).flatMap(({ Key, Version }) => (Version ? [[`module ${Key}`, Version]] : [])),
  );
}

/**
 * No lock file covers modules, but `init` keeps an installed one that the configuration allows. So each module that
 * was installed in another version than its pin is replaced by the pinned one, and `init` runs again to check it.
 */
export async function holdModules(cli: Cli, init: () => Promise<Exit>, attempt: AttemptContext): Promise<Exit> {
  const { dataDir, context } = cli.site;
  const tried = new Set<string>();
  for (;;) {
    const exit = await init();
    const installed = installedIn(dataDir);
    const pinOf = ({ Key }: Installed) => context.pins[`module ${Key}`];
    const [stray] = installed
      .filter((module) => module.Version && pinOf(module) && pinOf(module) !== module.Version && !tried.has(module.Key))
      .sort((a, b) => a.Key.length - b.Key.length);
    if (exit.code !== 0 || !stray) return exit;
    tried.add(stray.Key);

    const cwd = join(cli.site.scratch, "pinned-modules", stray.Key);
    const TF_DATA_DIR = join(cwd, "data");
    mkdirSync(cwd, { recursive: true });
    writeJson(join(cwd, "main.tf.json"), { module: { pinned: { source: stray.Source, version: pinOf(stray) } } });
    const got = await runCli(cli, { command: ["get"], variables: false, cwd, env: { TF_DATA_DIR } }, attempt);
    const pinned = installedIn(TF_DATA_DIR).find(({ Key }) => Key === "pinned");
    // If the registry lacks the version, the pin is of another module that had this name before.
    if (!pinned && /Unresolvable module version constraint/.test(got.stderr)) continue;
    if (!pinned) return { ...got, code: got.code || 1 };
    const others = installed.filter(({ Key }) => Key !== stray.Key && !Key.startsWith(`${stray.Key}.`));
    writeJson(manifestOf(dataDir), {
      Modules: [...others, { ...pinned, Key: stray.Key, Dir: resolve(cwd, pinned.Dir) }],
    });
  }
}

function installedIn(dataDir: string): Installed[] {
  return (readJson(manifestOf(dataDir)) as { Modules?: Installed[] } | undefined)?.Modules ?? [];
}

function manifestOf(dataDir: string): string {
  return join(dataDir, "modules", "modules.json");
}
