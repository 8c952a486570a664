import { selectOneCluster } from "../flows/local/cli-context.ts";
import { readClusterOutputs } from "../flows/local/outputs.ts";
import type { Output } from "../model/output.ts";
import { jsonText } from "../report/json.ts";
import { escapeInvisible } from "../report/plain.ts";
import { findRecord } from "../state/identity.ts";
import { readLedgerIfReachable, withWorkspace } from "./context.ts";
import { printError, printOutput } from "./streams.ts";

export interface OutputFlags {
  json?: boolean;
  showSensitive?: boolean;
}

/** A sensitive value is printed only for somebody who names it, or asks for all. */
export function output(name: string, wanted: string | undefined, flags: OutputFlags): Promise<number> {
  return withWorkspace(async (workspace) => {
    const cluster = selectOneCluster(workspace.clusters, name);
    const snapshot = await readLedgerIfReachable(workspace.repo, "versions are not pinned");
    const outputs = Object.entries(await readClusterOutputs(workspace, cluster, findRecord(cluster, snapshot), wanted));
    const isHidden = ({ sensitive }: Output) => sensitive && !flags.showSensitive;
    const [first] = outputs;
    if (wanted !== undefined && first) printOutput(flags.json ? jsonText(first[1].value) : rawText(first[1].value));
    else if (flags.json) {
      const shown = outputs.map(([key, one]) => [key, isHidden(one) ? { sensitive: true } : one]);
      printOutput(jsonText(Object.fromEntries(shown)));
    } else if (first) {
      const lines = outputs.map(([key, one]) => `${key} = ${isHidden(one) ? "<sensitive>" : jsonText(one.value)}`);
      printOutput(lines.join("\n"));
    } else printError(`Cluster ${cluster.name} has no outputs. They are stored by an apply.`);
    return 0;
  });
}

/** A string has no quotes, so that `$(slipway output …)` is the value. Only a terminal is spared its control characters. */
function rawText(value: unknown): string {
  if (typeof value !== "string") return jsonText(value);
  return process.stdout.isTTY ? value.split("\n").map(escapeInvisible).join("\n") : value;
}
