import { statusOf } from "../flows/status.ts";
import { jsonText } from "../report/json.ts";
import { statusText } from "../report/status.ts";
import { findingsText } from "../report/terminal.ts";
import { err, out } from "./streams.ts";
import { openRepo, ownLedger, sharedLedger } from "./wire.ts";

/** Exits with 1 only when something could not be read: a parked cluster is an answer, not a failure. */
export async function status({ json }: { json?: boolean }): Promise<number> {
  const repo = await openRepo();
  const [tree, shared] = await Promise.all([repo.workingTree(), sharedLedger(repo)]);
  const { clusters, findings } = await statusOf(tree, await (shared ?? ownLedger(repo)).read());
  out(json ? jsonText({ ledger: shared ? "remote" : "local", clusters, findings }) : statusText(clusters));
  if (findings.length > 0) err(findingsText(findings));
  return findings.length > 0 ? 1 : 0;
}
