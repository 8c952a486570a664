/* Terragrunt puts each root together in a cache inside its unit's folder. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { UNIT_CACHE } from "../../../lib/terragrunt/paths.ts";
import type { Finding } from "../../../model/problem.ts";
import { lockFolder } from "../folder-lock.ts";
import type { TerragruntStage } from "./stage.ts";

/** The unit whose cache holds a folder, from the repository's root. */
export function findUnitOfCache({ root }: TerragruntStage, folder: string): string | undefined {
  const at = folder.indexOf(`/${UNIT_CACHE}/`);
  return at < 0 ? undefined : relative(root, folder.slice(0, at)) || ".";
}

export function cacheElsewhere({ unit }: TerragruntStage): Finding {
  return {
    at: { file: unit.file },
    what: `Terragrunt works outside ${UNIT_CACHE} for this unit or a dependency, so Slipway cannot tell them apart.`,
    fix: "Remove `download_dir`, and use Terragrunt 1.0 or later.",
  };
}

/** It holds copies of the unit's files, a spec among them, which git must not take for new ones. */
export function hideCacheFromGit({ root }: TerragruntStage, unit: string): void {
  mkdirSync(join(root, unit, UNIT_CACHE), { recursive: true });
  writeFileSync(join(root, unit, UNIT_CACHE, ".gitignore"), "*\n");
}

/**
 * Terragrunt deletes and copies a cache's files each time, also to read the outputs of a unit with no `remote_state`.
 * A plan that ran there meanwhile would miss them. Returns the function that releases the caches.
 */
export async function lockCaches(stage: TerragruntStage, signal: AbortSignal): Promise<() => void> {
  const units = new Map([[stage.unit.dir, stage.unit]]);
  for (const { dependencies } of units.values()) {
    for (const { dir, isFetched } of dependencies) {
      const other = isFetched && dir !== undefined && !units.has(dir) ? stage.readUnit(dir) : undefined;
      if (other && !other.isReadFromBackend) units.set(other.dir, other);
    }
  }
  const releases: ((() => void) | undefined)[] = [];
  // In one order, so that two stages never wait for each other.
  for (const dir of [...units.keys()].sort())
    releases.push(await lockFolder(join(stage.root, dir, UNIT_CACHE), signal));
  return () => releases.forEach((release) => release?.());
}
