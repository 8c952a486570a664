import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../lib/digest.ts";
import { failed, succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { Env } from "../../model/shell.ts";
import { cacheHome, type Release } from "./releases.ts";
import { takeTurn } from "./turns.ts";

/** The program's path. It is downloaded once for a machine and a source, and is in place only once it is verified. */
export async function installed(
  release: Release,
  { env, signal, print }: { env: Env; signal: AbortSignal; print: (line: string) => void },
): Promise<Outcome<string>> {
  const { name, version, folder, archive } = release;
  const dir = join(cacheHome(env), "engines", `${name}-${version}-${digestOf([folder, archive]).slice(0, 8)}`);
  const path = join(dir, name);
  if (existsSync(path)) return succeeded(path);
  const endTurn = await takeTurn(dir, signal);
  if (!endTurn) return failed({ summary: `Interrupted while waiting for the download of ${name} ${version}.` });
  try {
    if (existsSync(path)) return succeeded(path);
    print(`Downloading ${name} ${version}`);
    const program = await (await import("./download.ts")).download(release, signal);
    return program.ok ? keep(path, program.value) : program;
  } finally {
    endTurn();
  }
}

function keep(path: string, program: Uint8Array): Outcome<string> {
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
