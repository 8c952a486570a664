import { readConfiguration, selectClusters } from "../flows/local/cli-context.ts";
import { affectedBetween } from "../inputs/cluster-inputs.ts";
import { basisOf } from "../inputs/read-inputs.ts";
import { plural } from "../report/phrases.ts";
import { findingsText } from "../report/terminal.ts";
import { readClusters } from "../spec/discover.ts";
import { findPolicyWarnings } from "../spec/policy-warnings.ts";
import { findScheduleWarnings } from "../spec/schedule-warnings.ts";
import { openRepo } from "./context.ts";
import { readObservedInputs } from "./inputs.ts";
import { printError, printOutput } from "./streams.ts";

export async function validate(): Promise<number> {
  const tree = await (await openRepo()).workingTree();
  const { clusters, templates } = await readConfiguration(tree);
  const { length } = selectClusters([...clusters, ...templates], []);
  const specs = plural(length, "cluster spec");
  const warnings = [...(await findPolicyWarnings(tree)), ...(await findScheduleWarnings(tree))];
  if (warnings.length > 0) printError(findingsText(warnings));
  printOutput(
    warnings.length > 0
      ? `${plural(warnings.length, "warning")} in the policy. No errors in ${specs}.`
      : `No problems in ${specs}.`,
  );
  return 0;
}

export async function list({ changedSince }: { changedSince?: string }): Promise<number> {
  const repo = await openRepo();
  const tree = await repo.workingTree();
  const { clusters, templates } = await readConfiguration(tree);
  let names = clusters.map(({ name }) => name);
  if (changedSince !== undefined) {
    const [before, snapshot] = [await repo.treeAt(changedSince), await readObservedInputs(repo)];
    const affected = new Set(
      (await affectedBetween(before, tree, (cluster) => basisOf(cluster, snapshot))).map(({ cluster }) => cluster),
    );
    // What is listed can be planned.
    for (const { name } of [...templates, ...(await readClusters(before)).templates])
      if (!names.includes(name)) affected.delete(name);
    // Clusters whose spec is gone come last.
    names = [...names.filter((name) => affected.delete(name)), ...affected];
  }
  if (names.length > 0) printOutput(names.join("\n"));
  return 0;
}
