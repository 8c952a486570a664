import { choose, readAll } from "../flows/desk.ts";
import { affectedBetween } from "../plan/inputs.ts";
import { out } from "./streams.ts";
import { openRepo } from "./wire.ts";

export async function validate(): Promise<number> {
  const { clusters } = await readAll(await (await openRepo()).workingTree());
  const { length } = choose(clusters, []);
  out(`No problems in ${length} cluster ${length === 1 ? "spec" : "specs"}.`);
  return 0;
}

export async function list({ changedSince }: { changedSince?: string }): Promise<number> {
  const repo = await openRepo();
  const tree = await repo.workingTree();
  let names = (await readAll(tree)).clusters.map(({ name }) => name);
  if (changedSince !== undefined) {
    const affected = new Set(
      (await affectedBetween(await repo.treeAt(changedSince), tree)).map(({ cluster }) => cluster),
    );
    // Clusters whose spec is gone come last.
    names = [...names.filter((name) => affected.delete(name)), ...affected];
  }
  if (names.length > 0) out(names.join("\n"));
  return 0;
}
