import { mkdirSync, readFileSync, realpathSync, rmSync, statSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Env } from "../model/shell.ts";

/** The variable in which each set-up action names the folder of the real engine. */
const FOLDER_VARIABLES: Record<string, string> = { terraform: "TERRAFORM_CLI_PATH", tofu: "TOFU_CLI_PATH" };
/** A wrapper is a bundle of about a megabyte, and an engine many times this. */
const MAX_WRAPPER_BYTES = 16 * 1024 * 1024;

/**
 * The engine, if `path` is the wrapper of hashicorp/setup-terraform or opentofu/setup-opentofu. That Node script
 * forwards no signal, and without `GITHUB_OUTPUT` it follows the engine's output with a copy in `::set-output` lines.
 * A wrapper of the user's own may do something that the engine needs, so it is not bypassed.
 */
export function engineBehindWrapper(name: string, path: string, env: Env): string | undefined {
  const variable = FOLDER_VARIABLES[name];
  try {
    if (!variable || statSync(path).size > MAX_WRAPPER_BYTES) return undefined;
    const named = env[variable] ? [join(env[variable], `${name}-bin`)] : [];
    const engine = [`${realpathSync(path)}-bin`, ...named].find((file) => statSync(file, { throwIfNoEntry: false }));
    if (!engine) return undefined;
    const script = readFileSync(path, "latin1");
    return script.startsWith("#!") && (script.includes(variable) || /set-?output/i.test(script)) ? engine : undefined;
  } catch {
    return undefined;
  }
}

/** `PATH` with a folder below `dir` ahead of each wrapper, so that users' commands reach the engine itself too. */
export function pathWithoutWrappers(path: string, env: Env, dir: string): string {
  return path
    .split(delimiter)
    .flatMap((folder, index) => {
      const links = join(dir, `engines-${index}`);
      let linked = false;
      for (const name of Object.keys(FOLDER_VARIABLES)) {
        const engine = folder && engineBehindWrapper(name, join(folder, name), env);
        if (!engine) continue;
        mkdirSync(links, { recursive: true, mode: 0o700 });
        rmSync(join(links, name), { force: true });
        symlinkSync(engine, join(links, name));
        linked = true;
      }
      return linked ? [links, folder] : [folder];
    })
    .join(delimiter);
}
