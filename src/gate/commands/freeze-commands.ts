import type { BotCommand } from "../../event/commands.ts";
import { matchesAny, matchesPattern } from "../../lib/pattern.ts";
import type { Refusal } from "../../model/approval.ts";
import { freezesOf, type FreezeRecord } from "../../model/freeze.ts";
import { addFreeze, liftFreezes } from "../../state/freezes.ts";
import { resolveName, type ClusterRights, type CommandOrigin } from "./command-context.ts";

/* `/freeze` and `/unfreeze`. Each acts on the clusters that its writer approves for, and is refused for the rest. */

export interface FreezeResult {
  record: FreezeRecord;
  refusals: Refusal[];
  done?: { kind: "freeze" | "unfreeze"; clusters: string[]; isAll?: boolean; until?: number; reason?: string };
}

interface FreezeContext extends CommandOrigin {
  thread: number;
  record: FreezeRecord;
  clusters: ClusterRights[];
  prefix: string;
}

export function runFreezeCommand(command: BotCommand, context: FreezeContext): FreezeResult {
  if (command.kind === "freeze") return runFreeze(command, context);
  if (command.kind === "unfreeze") return runUnfreeze(command.clusters, context);
  return { record: context.record, refusals: command.kind === "bad-usage" ? [command] : [] };
}

function runFreeze({ words, forMs }: Extract<BotCommand, { kind: "freeze" }>, context: FreezeContext): FreezeResult {
  const { by, at, thread, record, clusters, prefix } = context;
  const namesIn = (word: string) => word.replace(/:$/, "").replaceAll("`", "").split(",").filter(Boolean);
  const isName = (name: string) => /^[\w.-]*\*[\w.-]*$/.test(name) || select([name], clusters).chosen.length > 0;
  const start = words.findIndex((word) => !namesIn(word).some(isName));
  if (start < 0) {
    const usage = `${prefix}freeze [CLUSTER…] [--for DURATION] REASON`;
    return { record, refusals: [{ kind: "bad-usage", problem: "It needs a reason.", usage }] };
  }
  const { patterns, chosen, unknown } = select(words.slice(0, start).flatMap(namesIn), clusters);
  if (unknown.length > 0) return { record, refusals: unknown };
  const theirs = chosen.filter(({ refusal }) => !refusal);
  const refusals = chosen.flatMap(({ refusal }) => refusal ?? []);
  if (theirs.length === 0 && chosen.length > 0) return { record, refusals };

  const names = theirs.map(({ name }) => name);
  const reason = words.slice(start).join(" ").slice(0, 200);
  const until = forMs === undefined ? undefined : at + forMs;
  // Only who may freeze all that a pattern matches also freezes what it comes to match.
  const kept = refusals.length > 0 ? [] : patterns;
  // A pattern may match only a former name, which the spec can lose.
  const frozen = [...kept, ...names.filter((name) => !matchesAny(kept, name))];
  const freeze = { clusters: frozen, except: [], by, reason, thread, at, until };
  const isAll = refusals.length === 0 && patterns.includes("*");
  return {
    record: addFreeze(record, freeze),
    refusals,
    done: { kind: "freeze", clusters: names, isAll, until, reason },
  };
}

function runUnfreeze(typed: string[], { at, record, clusters }: FreezeContext): FreezeResult {
  const { chosen, unknown } = select(typed, clusters);
  if (unknown.length > 0) return { record, refusals: unknown };
  const frozen = chosen.filter(({ names }) => freezesOf(record, names, at).length > 0);
  if (frozen.length === 0) {
    const named = typed.length > 0 ? chosen.map(({ name }) => name) : [];
    return { record, refusals: [{ kind: "not-frozen", clusters: named }] };
  }
  const theirs = frozen.filter(({ refusal }) => !refusal);
  const refusals = frozen.flatMap(({ refusal }) => refusal ?? []);
  if (theirs.length === 0) return { record, refusals };
  const lifted = liftFreezes(
    record,
    theirs.map(({ names }) => names),
    clusters.map(({ names }) => names),
  );
  return { record: lifted, refusals, done: { kind: "unfreeze", clusters: theirs.map(({ name }) => name) } };
}

/** The clusters that names or patterns stand for. None stands for all, and a preview for its template. */
function select(typed: string[], clusters: ClusterRights[]) {
  const known = clusters.map(({ name }) => name);
  const templateOf = (name: string) =>
    clusters.find(({ previews = [] }) => previews.includes(resolveName(previews, name)))?.name;
  const named = typed.map((name) => templateOf(name) ?? resolveName(known, name));
  const patterns = named.length > 0 ? named : ["*"];
  const matches = (pattern: string, { names }: ClusterRights) => names.some((name) => matchesPattern(pattern, name));
  return {
    patterns,
    chosen: clusters.filter((one) => patterns.some((pattern) => matches(pattern, one))),
    unknown: named
      .filter((pattern) => !clusters.some((one) => matches(pattern, one)))
      .map((cluster): Refusal => ({ kind: "unknown-cluster", cluster, known })),
  };
}
