import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { installConda } from "./conda.js";
import { installDebian } from "./debian.js";
import { cacheDir, groupDir, groups, isInstalled, readyMark } from "./groups.js";
import { withLock } from "./lock.js";
import { installOpenapi } from "./openapi.js";

/** Installs the groups that are missing. Several processes may call it at once. */
export async function installTools(names) {
  const missing = names.filter((name) => !isInstalled(name));
  if (missing.length === 0) return;
  console.error(`Installing ${missing.join(", ")} into ${cacheDir}`);
  mkdirSync(cacheDir, { recursive: true });
  const fromConda = missing.filter((name) => groups[name].conda);
  const fromNpm = missing.filter((name) => groups[name].openapi);
  const fromDebian = missing.filter((name) => groups[name].debian);
  await Promise.all([
    installEach(fromConda, installCondaAlone),
    installEach(fromNpm, installOpenapi),
    installEach(fromDebian, installDebian),
  ]);
}

/** One at a time across processes, since a conda client's package cache is shared. */
function installCondaAlone(dir, group) {
  return withLock(join(cacheDir, "conda.lock"), () => installConda(dir, group));
}

async function installEach(names, install) {
  for (const name of names) {
    const dir = groupDir(name);
    await withLock(`${dir}.lock`, async () => {
      if (isInstalled(name)) return;
      rmSync(dir, { recursive: true, force: true });
      await install(dir, groups[name]);
      writeFileSync(readyMark(name), "");
    });
  }
}
