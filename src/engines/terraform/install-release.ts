import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../lib/digest.ts";
import { failed, succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { Env } from "../../model/shell.ts";
import { lockFolder } from "./folder-lock.ts";
import { cacheHome, type EngineRelease } from "./releases.ts";

/** The program's path. It is downloaded once for a machine and a source, and is in place only once it is verified. */
export async function installRelease(
  release: EngineRelease,
  { env, signal, print }: { env: Env; signal: AbortSignal; print: (line: string) => void },
): Promise<Outcome<string>> {
  const { name, version, folder, archive } = release;
  const dir = join(cacheHome(env), "engines", `${name}-${version}-${digestOf([folder, archive]).slice(0, 8)}`);
  const path = join(dir, name);
  if (existsSync(path)) return succeeded(path);
  const unlock = await lockFolder(dir, signal);
  if (!unlock) return failed({ summary: `Interrupted while waiting for the download of ${name} ${version}.` });
  try {
    if (existsSync(path)) return succeeded(path);
    print(`Downloading ${name} ${version}`);
    const program = await (await import("./download.ts")).downloadRelease(release, signal);
    return program.ok ? writeProgram(path, program.value) : program;
  } finally {
    unlock();
  }
}

function writeProgram(path: string, program: Uint8Array): Outcome<string> {
  try {
    mkdirSync(join(path, ".."), { recursive: true });
    writeFileSync(`${path}.part`, program, { mode: 0o755 });
    renameSync(`${path}.part`, path);
    return succeeded(path);
  } catch (error) {
    const summary = `The engine could not be written to ${path} (${(error as NodeJS.ErrnoException).code}).`;
    return failed({
      summary,
      class: "permanent",
      fix: "Set XDG_CACHE_HOME to a folder that has room and is writable.",
    });
  }
}
