import { readConfiguration, selectClusters } from "../flows/local/cli-context.ts";
import { affectedBetween } from "../inputs/cluster-inputs.ts";
import { openRepo } from "./context.ts";
import { printOutput } from "./streams.ts";

export async function validate(): Promise<number> {
  const { clusters } = await readConfiguration(await (await openRepo()).workingTree());
  const { length } = selectClusters(clusters, []);
  printOutput(`No problems in ${length} cluster ${length === 1 ? "spec" : "specs"}.`);
  return 0;
}

export async function list({ changedSince }: { changedSince?: string }): Promise<number> {
  const repo = await openRepo();
  const tree = await repo.workingTree();
  let names = (await readConfiguration(tree)).clusters.map(({ name }) => name);
  if (changedSince !== undefined) {
    const affected = new Set(
      (await affectedBetween(await repo.treeAt(changedSince), tree)).map(({ cluster }) => cluster),
    );
    // Clusters whose spec is gone come last.
    names = [...names.filter((name) => affected.delete(name)), ...affected];
  }
  if (names.length > 0) printOutput(names.join("\n"));
  return 0;
}
