import { registerSecretData } from "../../kube/changes.ts";
import { fetchClusterUid } from "../../kube/identity.ts";
import { fetchLiveObjects } from "../../kube/live.ts";
import type { Change } from "../../model/change.ts";
import type { StagePlanRequest } from "../../model/engine.ts";
import type { PlannedStage } from "../../model/plan.ts";
import { listClusterApiVersions } from "./cluster-api-versions.ts";
import { withDependencies } from "./dependencies.ts";
import { diffAgainstLive } from "./diff.ts";
import { draftOperations } from "./drafts.ts";
import { findObjectDrift } from "./drift.ts";
import { validateByDryRun } from "./dry-run.ts";
import {
  CREATING,
  fetchInventories,
  inventoryAddress,
  isTrackedObject,
  REPLACING,
  shortUid,
  type Inventories,
  type InventoryEntry,
} from "./inventory.ts";
import { locateManifests, type DeclaredObject } from "./locate.ts";
import { buildPlanNotes } from "./notes.ts";
import type { ObjectOperation } from "./operation.ts";
import {
  findOtherStageUses,
  isAppliedByEarlierStage,
  refuseConflictingDeclarations,
  type OtherStageUse,
} from "./other-stages.ts";
import { finalizeOperation } from "./plan-object.ts";
import { planPruning, type StaleObject } from "./prune.ts";
import { hasOurFieldManager } from "./server-side-apply.ts";
import type { SourceManifest } from "./source.ts";
import type { ConnectedStage } from "./stage.ts";
import { groupIntoWaves } from "./waves.ts";

export interface ManifestsPlan {
  planned: PlannedStage;
  request: StagePlanRequest;
  declared: DeclaredObject[];
  operations: ObjectOperation[];
  /** The stage's own inventory already omits the undeclared objects that no longer exist. */
  inventories: Inventories;
  /** Renames the inventory, after the cluster was renamed. */
  rename?: Change;
}

export async function planManifests(
  stage: ConnectedStage,
  manifests: SourceManifest[],
  request: StagePlanRequest,
): Promise<ManifestsPlan> {
  const { client, context, settings } = stage;
  const [identity, inventories, declared] = await Promise.all([
    fetchClusterUid(client),
    fetchInventories(client, context),
    locateManifests(manifests, stage),
  ]);
  const { own, former, others } = inventories;
  const { liveObjects, stale } = await fetchLiveState(stage, declared, own.entries);

  const replace = new Set(request.replace);
  const { drafts, foreign } = await draftOperations(stage, declared, { liveObjects, inventories, replace });
  const isShared = drafts.some(({ key }) => others.some(({ entries }) => entries.has(key)));
  const needsAllStages = stale.length > 0 || isShared;
  const needsOtherStages = needsAllStages || (request.followsChanges && drafts.length > 0);
  const otherUses = needsOtherStages
    ? await findOtherStageUses(stage, others, !needsAllStages)
    : new Map<string, OtherStageUse>();
  refuseConflictingDeclarations(drafts, otherUses, context.secrets);
  const prune = settings.prune || request.destroy;
  const all = [
    ...drafts.filter((operation) => !isAppliedByEarlierStage(operation, otherUses)),
    ...planPruning(stale, { staying: declared.map(({ ref }) => ref), otherUses, prune }),
  ];

  const chosen = request.only ? withDependencies(all, request.only) : all;
  const operations = (await validateByDryRun(stage, chosen, declared, request.followsChanges ?? false)).flatMap(
    (operation) => {
      const use = operation.declared ? otherUses.get(operation.key) : undefined;
      const sharedWith = use?.earlier === undefined ? use?.by : undefined;
      return finalizeOperation({ ...operation, sharedWith }, own.entries.get(operation.key), context.secrets) ?? [];
    },
  );

  const rename: Change | undefined = former && {
    address: inventoryAddress(own),
    movedFrom: inventoryAddress(former),
    type: "ConfigMap",
    action: "move",
    attributes: [],
  };
  const ordered = [
    ...groupIntoWaves(operations.filter((operation) => operation.declared)),
    ...groupIntoWaves(operations.filter((operation) => !operation.declared)).reverse(),
  ].flat();
  const wasApplied = (key: string) => ![CREATING, REPLACING, undefined].includes(own.entries.get(key)?.uid);
  const planned: PlannedStage = {
    kind: "planned",
    changes: [...(rename ? [rename] : []), ...ordered.map(({ change }) => change)],
    drift: findObjectDrift(operations, own, wasApplied),
    outputs: [],
    hooks: [],
    notes: buildPlanNotes(operations, own, foreign, client.warnings),
    pins: {},
    identity,
    addresses: [...declared.map(({ address }) => address), ...stale.map(({ key }) => key)],
    versions: listClusterApiVersions([
      ...declared.map(({ address, ref, object }, index) => ({
        address,
        ref,
        live: liveObjects[index],
        declared: object,
      })),
      ...stale.map(({ key, ref, live }) => ({ address: key, ref, live })),
    ]),
    blank: !own.stored && !former,
  };
  return { planned, request, declared, operations: ordered, inventories, rename };
}

/** Fetches the declared objects and those in the inventory. Updates `entries` in place, for the next apply to store. */
async function fetchLiveState(
  { client, discovery, context }: ConnectedStage,
  declared: DeclaredObject[],
  entries: Map<string, InventoryEntry>,
) {
  const keys = new Set(declared.map(({ key }) => key));
  const undeclared = [...entries].filter(([key]) => !keys.has(key));
  const refs = [...declared.map(({ ref }) => ref), ...undeclared.map(([, { ref }]) => ref)];
  const liveObjects = await fetchLiveObjects(client, refs, discovery);

  for (const [index, { key, ref, object }] of declared.entries()) {
    const [live, entry] = [liveObjects[index], entries.get(key)];
    if (!live || !entry) continue;
    const createdByUs = () =>
      hasOurFieldManager(live) || diffAgainstLive(object, live, context.secrets).attributes.length === 0;
    if (entry.uid === CREATING ? createdByUs() : isTrackedObject(entry, live))
      entries.set(key, { ...entry, ref, uid: shortUid(live) });
  }
  const stale = undeclared.flatMap(([key, entry], index): StaleObject[] => {
    const live = liveObjects[declared.length + index];
    if (live && isTrackedObject(entry, live))
      return [{ key, ref: { ...entry.ref, apiVersion: live.apiVersion }, live }];
    entries.delete(key);
    return [];
  });
  for (const { live } of stale) registerSecretData(live, context.secrets);
  return { liveObjects, stale };
}
