import { readStatus } from "../flows/local/status.ts";
import { jsonText } from "../report/json.ts";
import { statusText } from "../report/status.ts";
import { findingsText } from "../report/terminal.ts";
import { openLocalLedger, openRemoteLedger, openRepo } from "./context.ts";
import { printError, printOutput } from "./streams.ts";

/** Exits with 1 only when something could not be read: a parked cluster is an answer, not a failure. */
export async function status({ json }: { json?: boolean }): Promise<number> {
  const repo = await openRepo();
  const [tree, remoteLedger] = await Promise.all([repo.workingTree(), openRemoteLedger(repo)]);
  const { clusters, findings } = await readStatus(tree, await (remoteLedger ?? openLocalLedger(repo)).read());
  printOutput(
    json ? jsonText({ ledger: remoteLedger ? "remote" : "local", clusters, findings }) : statusText(clusters),
  );
  if (findings.length > 0) printError(findingsText(findings));
  return findings.length > 0 ? 1 : 0;
}
