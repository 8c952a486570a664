import { existsSync } from "node:fs";
import { cp, mkdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { root } from "../../scripts/setup.js";
import { withLock } from "../../scripts/tools/lock.js";
import { runQuietly } from "../../scripts/tools/programs.js";
import { tempRoot } from "./temp.ts";

let prepared: Promise<string> | undefined;

/**
 * The action as a runner downloads it: action.yml and dist/, with no node_modules. The bundle is the folder that
 * SLIPWAY_BUNDLE names, else built from src/ once for the whole test run.
 */
export function actionDir(): Promise<string> {
  const dir = join(process.env.SLIPWAY_TEST_RUN ?? tempRoot(), "slipway");
  return (prepared ??= withLock(`${dir}.lock`, async () => {
    if (!existsSync(dir)) await rename(await assemble(`${dir}.partial`), dir);
    return dir;
  }));
}

async function assemble(dir: string): Promise<string> {
  await mkdir(dir, { recursive: true });
  for (const file of ["package.json", "action.yml"]) await cp(join(root, file), join(dir, file));
  const { SLIPWAY_BUNDLE } = process.env;
  if (SLIPWAY_BUNDLE) await cp(SLIPWAY_BUNDLE, join(dir, "dist"), { recursive: true });
  else await runQuietly(process.execPath, [join(root, "scripts", "build.js"), join(dir, "dist")]);
  return dir;
}
