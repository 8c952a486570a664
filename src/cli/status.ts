import { selectNames } from "../flows/local/cli-context.ts";
import { readLog } from "../flows/local/log.ts";
import { readStatus } from "../flows/read-status.ts";
import type { Finding } from "../model/problem.ts";
import { logText } from "../report/apply-log.ts";
import { jsonText } from "../report/json.ts";
import { statusText } from "../report/status.ts";
import { findingsText } from "../report/terminal.ts";
import { readClusters } from "../spec/discover.ts";
import { namesOf } from "../spec/rules.ts";
import { systemClock } from "../system/clock.ts";
import { openLocalLedger, openRemoteLedger, openRepo } from "./context.ts";
import { printError, printOutput } from "./streams.ts";

/* `status` and `log`. They exit with 1 only when something could not be read: a parked cluster is an answer, not a failure. */

export async function status(patterns: string[], { json }: { json?: boolean }): Promise<number> {
  const { tree, snapshot, ledger } = await openRecords();
  const { clusters: all, findings } = await readStatus(tree, snapshot, { now: systemClock.now(), isTip: false });
  const names = selectNames(
    all.map(({ name }) => name),
    patterns,
  );
  const clusters = all.filter(({ name }) => names.includes(name));
  return print(json ? jsonText({ ledger, clusters, findings }) : statusText(clusters), findings);
}

export async function log(pattern: string | undefined, { json }: { json?: boolean }): Promise<number> {
  const { tree, snapshot, ledger } = await openRecords();
  const { clusters } = await readClusters(tree);
  const known = [...new Set([...snapshot.clusterNames(), ...clusters.map(({ name }) => name)])];
  const names = selectNames(known, pattern === undefined ? [] : [pattern]);
  // Until a rename is carried out, the record is still under the old name.
  const former = clusters.filter(({ name }) => names.includes(name)).flatMap(namesOf);
  const { applies, findings } = await readLog([...new Set([...names, ...former])], snapshot);
  return print(json ? jsonText({ ledger, applies, findings }) : logText(applies), findings);
}

async function openRecords() {
  const repo = await openRepo();
  const [tree, remoteLedger] = await Promise.all([repo.workingTree(), openRemoteLedger(repo)]);
  const snapshot = await (remoteLedger ?? openLocalLedger(repo)).read();
  return { tree, snapshot, ledger: remoteLedger ? "remote" : "local" };
}

function print(text: string, findings: Finding[]): number {
  printOutput(text);
  if (findings.length > 0) printError(findingsText(findings));
  return findings.length > 0 ? 1 : 0;
}
