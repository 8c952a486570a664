import { unitAddress, type StageLinks } from "../model/dependency.ts";
import type { Layout } from "../spec/layout.ts";
import { readUnit } from "./read-unit.ts";

/** The units whose outputs a Terragrunt unit reads. The engine takes values for each by its folder. */
export async function findUnitLinks(layout: Layout, written: string): Promise<StageLinks> {
  const { dir, dependencies } = await readUnit(layout, layout.resolve(written).path);
  const reads = new Map<string, StageLinks["reads"][number]>();
  for (const { dir: other, outputs, isFetched, at } of dependencies) {
    if (!isFetched || other === undefined) continue;
    const handle = layout.resolve(other).path;
    const before = reads.get(handle)?.outputs ?? [];
    reads.set(handle, {
      address: unitAddress(handle),
      handle,
      outputs: outputs === "all" || before === "all" ? "all" : [...new Set([...before, ...outputs])],
      file: at.file,
    });
  }
  return { addresses: [unitAddress(dir)], reads: [...reads.values()] };
}
