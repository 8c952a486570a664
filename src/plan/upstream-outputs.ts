import type { OutputRef } from "../model/cluster.ts";
import { outputName, readAmong, type Dependency, type GivenOutputs } from "../model/dependency.ts";
import { failed, succeeded, type Diagnostic, type Outcome } from "../model/diagnostic.ts";
import type { Output } from "../model/engine.ts";
import type { FutureOutputs } from "../model/future-outputs.ts";
import type { Secrets } from "../model/secrets.ts";
import type { StageRun } from "./cluster-run.ts";
import { findChangingReads } from "./future-outputs.ts";

/* The values that a stage takes from other specs: as they will be, as the ledger has them, or else from their state. */

export function readsOfStage({ clusterRun, stage }: StageRun): Dependency[] {
  return clusterRun.links?.reads.filter(({ reader }) => reader.stage === stage.name) ?? [];
}

export function futureOf({ clusterRun }: StageRun, { upstream }: Dependency): FutureOutputs[string] | "deferred" {
  return clusterRun.links?.future[outputName(upstream)] ?? {};
}

/** One value of `varsFrom` that names another cluster. */
export async function readUpstreamOutput(run: StageRun, ref: OutputRef): Promise<Outcome<Partial<Output>>> {
  const { links, cluster } = run.clusterRun;
  const dependency = readsOfStage(run).find(
    ({ via, upstream }) => via === "varsFrom" && upstream.cluster === ref.cluster && upstream.stage === ref.stage,
  );
  if (!links || !dependency) {
    const summary = `The outputs of ${ref.cluster} cannot be read, because its spec has problems`;
    return failed({ summary, fix: "Run `slipway validate`.", class: "permanent", at: { file: cluster.file } });
  }
  const find = <T>(all: Record<string, T> = {}) => (Object.hasOwn(all, ref.output) ? all[ref.output] : undefined);
  const future = futureOf(run, dependency);
  const planned = future === "deferred" ? undefined : find(future);
  if (planned && !planned.lacks) return succeeded(planned);

  const isApart = links.isApart(dependency.upstream.cluster);
  const recorded = await links.readRecorded(dependency);
  const isSensitive = planned?.lacks === "sensitive" || find(recorded)?.sensitive;
  const stored = recorded && (!isSensitive || isApart) ? succeeded(recorded) : await readUpstreamState(run, dependency);
  if (!stored.ok) return stored;
  const found = find<Partial<Output>>(stored.value);
  if (found?.sensitive && isApart) return failed(refuseSensitive(dependency, ref.output));
  return found ? succeeded(found) : failed(refuseUnknown(dependency, ref.output, Object.keys(stored.value)));
}

/** For the blocks whose outputs are changing. Nothing when the stage reads no other state. */
export async function readGivenOutputs(run: StageRun): Promise<Outcome<GivenOutputs | undefined>> {
  const reads = readsOfStage(run).filter(({ via }) => via === "state");
  const given: GivenOutputs = {};
  for (const dependency of reads) {
    const future = futureOf(run, dependency);
    if (!dependency.handle || future === "deferred" || findChangingReads(dependency, future).length === 0) continue;
    const names = readAmong(dependency, Object.keys(future));
    const hasSensitive = names.some((name) => future[name]?.lacks === "sensitive");
    const stored = hasSensitive ? await readUpstreamState(run, dependency) : succeeded<Record<string, Output>>({});
    if (!stored.ok) return stored;
    const outputs = names.flatMap((name): [string, Output][] => {
      const { lacks, value, type } = future[name] ?? {};
      const output = lacks ? lacks === "sensitive" && stored.value[name] : { value, type, sensitive: false };
      return output ? [[name, output]] : [];
    });
    given[dependency.handle] = Object.fromEntries(outputs);
  }
  return succeeded(reads.length > 0 ? given : undefined);
}

async function readUpstreamState(run: StageRun, dependency: Dependency): Promise<Outcome<Record<string, Output>>> {
  const { links, scratch, secrets } = run.clusterRun;
  const stored = (await links?.readState(dependency, `${scratch}/upstream`)) ?? succeeded({});
  if (!stored.ok) {
    const { reader, upstream } = dependency;
    const summary = `${reader.spec} reads the outputs of ${upstream.spec}, whose state could not be read`;
    return failed({ summary, at: { file: reader.spec }, class: "permanent" }, ...stored.diagnostics);
  }
  for (const { value, sensitive } of Object.values<Output>(stored.value)) if (sensitive) addLeaves(value, secrets);
  return stored;
}

function addLeaves(data: unknown, secrets: Secrets): void {
  if (typeof data === "string" || typeof data === "number") secrets.add(String(data));
  else if (typeof data === "object" && data) for (const item of Object.values(data)) addLeaves(item, secrets);
}

/** The engine's error for an output that another state lacks does not say whose state that is. */
export function explainUnknownOutputs(run: StageRun, diagnostics: Diagnostic[]): Diagnostic[] {
  const missing = diagnostics.flatMap(
    ({ detail = "" }) => /not have an attribute named\s+"([\w-]+)"/.exec(detail)?.[1] ?? [],
  );
  const named = readsOfStage(run).filter(({ via, outputs }) => via === "state" && outputs !== "all");
  return [
    ...named.flatMap((one) => readAmong(one, [...new Set(missing)]).map((name) => refuseUnknown(one, name))),
    ...diagnostics,
  ];
}

function refuseUnknown({ file, upstream }: Dependency, output: string, known: string[] = []): Diagnostic {
  return {
    summary: `${file} reads ${outputName(upstream, output)}, but stage ${upstream.stage} of ${upstream.spec} has no such output`,
    fix: `Declare that output in its root module and apply ${upstream.cluster} first${known.length > 0 ? `, or name one of: ${known.join(", ")}` : ""}.`,
    class: "permanent",
    at: { file },
  };
}

export function refuseSensitive({ reader, upstream }: Dependency, output: string): Diagnostic {
  return {
    summary: `${reader.spec} reads ${outputName(upstream, output)} of ${upstream.spec}, which is sensitive`,
    detail:
      "The two run in different GitHub environments, and a sensitive value never passes through the ledger or an artifact.",
    fix: "Read it in the root with `terraform_remote_state` or from a secret store, or give both clusters the same environments.",
    class: "permanent",
    at: { file: reader.spec },
  };
}
