import { memoize, memoizeAsync } from "../lib/memoize.ts";
import { readTerragruntUnit, type TerragruntUnit } from "../lib/terragrunt/unit.ts";
import { decodeText } from "../lib/text.ts";
import type { Layout } from "../spec/layout.ts";

const byLayout = new WeakMap<Layout, { texts: Map<string, string>; units: Map<string, Promise<TerragruntUnit>> }>();

/** The Terragrunt unit in a folder of a tree. Which files it needs shows only as it is read, so it is read until it has all. */
export function readUnit(layout: Layout, dir: string): Promise<TerragruntUnit> {
  const { texts, units } = memoize(byLayout, layout, () => ({
    texts: new Map<string, string>(),
    units: new Map<string, Promise<TerragruntUnit>>(),
  }));
  return memoizeAsync(units, dir, async () => {
    for (;;) {
      const missing = new Set<string>();
      const read = (file: string) => {
        const { kind, path } = layout.resolve(file);
        if (kind === "file" && !texts.has(path)) missing.add(path);
        return texts.get(path);
      };
      const exists = (path: string) => ["file", "folder"].includes(layout.resolve(path).kind);
      const unit = readTerragruntUnit({ exists, read }, dir);
      if (missing.size === 0) return unit;
      await Promise.all([...missing].map(async (path) => texts.set(path, decodeText(await layout.tree.read(path)))));
    }
  });
}
