import { readConfiguration, selectOneCluster } from "../flows/local/cli-context.ts";
import { explainInputs } from "../inputs/explain.ts";
import type { LedgerSnapshot } from "../model/ledger.ts";
import { jsonText } from "../report/json.ts";
import { escapeInvisible } from "../report/plain.ts";
import { findRecord } from "../state/identity.ts";
import type { LocalRepo } from "../system/git/local.ts";
import { openRepo, readLedgerIfReachable } from "./context.ts";
import { printOutput } from "./streams.ts";

export async function listInputs(name: string, { json }: { json?: boolean }): Promise<number> {
  const repo = await openRepo();
  const tree = await repo.workingTree();
  const specs = await readConfiguration(tree);
  const clusters = [...specs.clusters, ...specs.templates];
  const cluster = selectOneCluster(clusters, name);
  const record = findRecord(cluster, await readObservedInputs(repo));
  const inputs = await explainInputs(tree, cluster, clusters, record?.observed);
  const width = Math.min(
    60,
    inputs.reduce((most, { path }) => Math.max(most, path.length), 0),
  );
  const lines = inputs.map(({ path, reason }) => escapeInvisible(`${path.padEnd(width)}  ${reason}`));
  printOutput(json ? jsonText({ cluster: cluster.name, inputs }) : lines.join("\n"));
  return 0;
}

/** The ledger, for the inputs that were observed. The others can be listed offline. */
export function readObservedInputs(repo: LocalRepo): Promise<LedgerSnapshot> {
  return readLedgerIfReachable(repo, "observed inputs are left out");
}
