import type { BotCommand } from "../../event/commands.ts";
import type { Refusal } from "../../model/approval.ts";
import type { ClusterStatus } from "../../model/cluster-status.ts";
import { refuseUnknownClusters, resolveName } from "./command-context.ts";

/** An `/apply` for one cluster, as it is to be run on one of its threads. */
export interface PassedCommand {
  thread: number;
  words: string[];
}

/**
 * What a thread's command comes to on the dashboard. `/apply` approves nothing, so it is passed on to the cluster's
 * threads. The others are about a plan or a hold, which only their own thread shows.
 */
export function routeDashboardCommand(
  command: BotCommand,
  clusters: ClusterStatus[],
  prefix: string,
): { passed: PassedCommand[]; refusals: Refusal[] } {
  const refuse = (...refusals: Refusal[]) => ({ passed: [], refusals });
  if (command.kind === "bad-usage" || command.kind === "mistyped") return refuse(command);
  const known = clusters.map(({ name }) => name);
  const names = ("clusters" in command ? command.clusters : []).map((name) => resolveName(known, name));
  const unknown = refuseUnknownClusters(names, known)?.refusals;
  if (unknown) return refuse(...unknown);
  const named = clusters.filter(({ name }) => names.length === 0 || names.includes(name));
  if (command.kind !== "apply")
    return refuse({ kind: "not-on-dashboard", threads: [...new Set(named.flatMap(({ threads }) => threads))] });

  const { skipAfter, untaint } = command;
  if (names.length === 0 || (names.length > 1 && untaint.length > 0))
    return refuse({ kind: "bad-usage", problem: "Here it needs a cluster's name.", usage: `${prefix}apply CLUSTER` });
  // It would make whatever that pull request has by now the target.
  const holders = named.flatMap(({ reservation, preview }) => (preview?.teardown ? [] : (reservation?.pull ?? [])));
  if (holders.length > 0) return refuse({ kind: "not-on-dashboard", threads: [...new Set(holders)] });
  const flags = [...(skipAfter ? ["--skip-after"] : []), ...untaint.flatMap((address) => ["--untaint", address])];
  return {
    passed: named.flatMap(({ name, threads }) =>
      threads.map((thread) => ({ thread, words: ["apply", name, ...flags] })),
    ),
    refusals: named.flatMap(({ name, threads }) => (threads.length > 0 ? [] : { kind: "no-thread", cluster: name })),
  };
}
