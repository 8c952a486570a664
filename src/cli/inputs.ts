import { readConfiguration, selectClusters } from "../flows/local/cli-context.ts";
import { explainInputs } from "../inputs/explain.ts";
import type { LedgerSnapshot } from "../model/ledger.ts";
import { findingsOf, Problem } from "../model/problem.ts";
import { jsonText } from "../report/json.ts";
import { escapeInvisible } from "../report/plain.ts";
import { findingsText } from "../report/terminal.ts";
import { findRecord } from "../state/identity.ts";
import type { LocalRepo } from "../system/git/local.ts";
import { openLocalLedger, openRemoteLedger, openRepo } from "./context.ts";
import { printError, printOutput } from "./streams.ts";

export async function listInputs(name: string, { json }: { json?: boolean }): Promise<number> {
  const repo = await openRepo();
  const tree = await repo.workingTree();
  const { clusters } = await readConfiguration(tree);
  const [cluster, other] = selectClusters(clusters, [name]);
  if (!cluster || other) {
    throw new Problem({
      what: `"${name}" matches more than one cluster.`,
      fix: "Name one. `slipway list` shows them.",
    });
  }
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
export async function readObservedInputs(repo: LocalRepo): Promise<LedgerSnapshot> {
  const remoteLedger = await openRemoteLedger(repo).catch((error: unknown) => {
    printError(
      `The remote's ledger could not be read, so observed inputs are left out.\n${findingsText(findingsOf(error))}`,
    );
    return undefined;
  });
  return (remoteLedger ?? openLocalLedger(repo)).read();
}
