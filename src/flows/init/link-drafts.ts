// What drafts have to do with each other, and with the specs that exist: who reads whom, and who shares a state.
import { readUnit } from "../../inputs/read-unit.ts";
import { findStageLinks } from "../../inputs/stage-links.ts";
import { groupBy } from "../../report/group-by.ts";
import { memoize } from "../../lib/memoize.ts";
import type { Cluster } from "../../model/cluster.ts";
import { unitAddress, type StateAddress } from "../../model/dependency.ts";
import { clusterSchema } from "../../spec/cluster-schema.ts";
import type { Layout } from "../../spec/layout.ts";
import { toCluster } from "../../spec/to-cluster.ts";
import { addRemark, listSome, type SpecDraft } from "./draft.ts";
import type { NamedDraft } from "./lay-out-specs.ts";
import { workspaceNamedAfter } from "./root-variants.ts";
import { toSpecData } from "./spec-text.ts";

interface Linked {
  name: string;
  draft?: NamedDraft;
  addresses: StateAddress[];
  reads: StateAddress[];
}

/** Gives each draft its `after`, and marks those that would share a state. */
export async function linkDrafts(
  layout: Layout,
  drafts: NamedDraft[],
  existing: Cluster[],
  names: Map<SpecDraft, string>,
): Promise<void> {
  const read = () =>
    Promise.all([
      ...existing.map((cluster) => readLinks(layout, cluster)),
      ...drafts.map(async (draft) => ({ ...(await readLinks(layout, clusterOf(draft))), draft })),
    ]);
  let all: Linked[] = await read();
  if (separateByWorkspace(all)) all = await read();
  for (const sharers of findSharers(all)) {
    for (const { draft } of sharers) {
      const others = listSome(sharers.filter((one) => one.draft !== draft).map(({ name }) => name));
      if (draft)
        addRemark(
          draft,
          "GUESS",
          `It has the same state as ${others}, so plans are refused. Give each its own \`workspace\` or \`backendConfig\`.`,
        );
    }
  }

  const owners = new Map<StateAddress, string[]>();
  for (const { name, addresses } of all) for (const address of addresses) memoize(owners, address, () => []).push(name);
  const waits = new Map(existing.map(({ name, after }) => [name, after]));
  for (const { name, draft, reads } of all) {
    const before = [
      ...(draft?.after ?? []).flatMap((one) => names.get(one) ?? []),
      ...reads.flatMap((one) => owners.get(one) ?? []),
    ];
    if (draft) waits.set(name, [...new Set(before)].filter((other) => other !== name).sort());
  }
  for (const draft of drafts) {
    const before = waits.get(draft.name) ?? [];
    const inCycle = before.filter((other) => leadsTo(waits, other, draft.name));
    const value = before.filter((other) => !inCycle.includes(other));
    if (value.length > 0) draft.settings.after = { value };
    if (inCycle.length > 0)
      addRemark(
        draft,
        "WARNING",
        `It depends on ${listSome(inCycle)} and the reverse, so \`after\` does not order them.`,
      );
  }
}

function clusterOf({ name, engine, settings }: NamedDraft): Cluster {
  return toCluster(`${name}.slipway.yaml`, clusterSchema.parse({ ...toSpecData(engine, settings), name }));
}

async function readLinks(layout: Layout, cluster: Cluster): Promise<Linked> {
  const linked: Linked = { name: cluster.name, addresses: [], reads: [] };
  for (const stage of cluster.stages) {
    const { addresses, reads } = await findStageLinks(layout, cluster, stage);
    linked.addresses.push(...addresses);
    linked.reads.push(...reads.map(({ address }) => address));
    if (stage.engine.kind !== "terragrunt") continue;
    // Terragrunt also waits for the units whose outputs it does not read.
    const { after, dependencies } = await readUnit(layout, stage.engine.dir);
    linked.reads.push(...[...after, ...dependencies.flatMap(({ dir }) => dir ?? [])].map(unitAddress));
  }
  return linked;
}

function findSharers(all: Linked[]): Linked[][] {
  const uses = all
    .filter(({ draft }) => !draft?.isStateUnknown)
    .flatMap((linked) => [...new Set(linked.addresses)].map((address) => ({ address, linked })));
  return [...groupBy(uses, ({ address }) => address).values()]
    .filter(({ length }) => length > 1)
    .map((group) => group.map(({ linked }) => linked));
}

/** Roots with one backend and a var file each can only differ by workspace. Says whether any was given one. */
function separateByWorkspace(all: Linked[]): boolean {
  const separable = findSharers(all).filter((sharers) => {
    const labels = sharers.map(({ draft }) => (draft?.settings.workspace || draft?.knownAs ? undefined : draft?.label));
    return labels.every(Boolean) && new Set(labels).size === labels.length;
  });
  for (const sharers of separable) {
    for (const { draft } of sharers) {
      if (!draft?.label) continue;
      const { value, guess } = workspaceNamedAfter(draft.label);
      draft.settings.workspace = {
        value,
        guess: `Without it, ${listSome(sharers.map(({ name }) => name))} would have the same state. ${guess}`,
      };
    }
  }
  return separable.length > 0;
}

function leadsTo(waits: Map<string, string[]>, from: string, to: string): boolean {
  const reached = new Set([from]);
  for (const name of reached) for (const next of waits.get(name) ?? []) reached.add(next);
  return reached.has(to);
}
