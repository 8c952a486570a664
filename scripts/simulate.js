// npm run simulate -- [COUNT] [--from SEED] [--workers N], or -- --seed SEED [--calls]: the simulation, bundled.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { installDependencies, root, setUp } from "./setup.js";

await setUp(installDependencies());
const { build } = await import("esbuild");
const dir = await mkdtemp(join(tmpdir(), "slipway-simulate-"));
const outfile = join(dir, "simulate.mjs");
try {
  await build({
    absWorkingDir: root,
    entryPoints: ["test/simulation/command.ts"],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    banner: {
      js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
    },
    logLevel: "warning",
  });
  const search = spawn(process.execPath, [...process.execArgv, outfile, ...process.argv.slice(2)], {
    stdio: "inherit",
  });
  // This process outlives the search, to remove the bundle.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => search.kill(signal));
  const [code] = await once(search, "exit");
  process.exitCode = code ?? 1;
} finally {
  await rm(dir, { recursive: true, force: true });
}
