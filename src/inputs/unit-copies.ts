import type { Tree } from "../model/repo.ts";
import { readLayout } from "../spec/layout.ts";
import { isWithin } from "../spec/paths.ts";
import { readUnit } from "./read-unit.ts";

/**
 * Leaves out what Terragrunt reads in passing: it copies a unit's folder and all of its source up to `//`, and reads
 * the configuration of every unit that it depends on.
 */
export async function withoutUnitCopies(tree: Tree, written: string, read: string[]): Promise<string[]> {
  const layout = await readLayout(tree);
  const passed: string[] = [];
  const dirs = new Set([layout.resolve(written).path]);
  for (const dir of dirs) {
    const { source, reads, dependencies } = await readUnit(layout, dir);
    passed.push(dir, ...reads, ...(source && "copied" in source ? [source.copied] : []));
    for (const dependency of dependencies) if (dependency.dir !== undefined) dirs.add(dependency.dir);
  }
  const real = passed.map((path) => layout.resolve(path).path);
  return read.filter((path) => !real.some((other) => isWithin(path, other)));
}
