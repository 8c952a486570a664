import pLimit from "p-limit";
import { MAX_CONCURRENT_REQUESTS, type KubeClient } from "../../kube/client.ts";
import { ApiDiscovery, resourcePath } from "../../kube/discovery.ts";
import { aboutObject, DiagnosticsError, toDiagnostics } from "../../kube/errors.ts";
import type { KubeObject } from "../../kube/object.ts";
import {
  fieldTransferPatch,
  managedFieldsPatch,
  needsFieldTransfer,
  patchCurrent,
  type JsonPatch,
} from "../../kube/ownership/transfer-fields.ts";
import { findFieldIn, jsonPointerTo } from "../../kube/ownership/live-field.ts";
import { mergeDeclared } from "../../kube/ownership/merge.ts";
import { unremovedDiagnostic } from "../../kube/ownership/messages.ts";
import { findUnremoved, type FieldRemoval } from "../../kube/ownership/removals.ts";
import type { Diagnostic } from "../../model/diagnostic.ts";
import { HELM_MANAGER, REMOVAL_MANAGER, type DroppedFields } from "./dropped-fields.ts";

type PatchObject = (patchFor: (live: KubeObject) => JsonPatch) => Promise<KubeObject>;

/** Clears the way for Helm. Only a field that would make its patch invalid changes yet. */
export function prepareRemovals(client: KubeClient, objects: DroppedFields[], serverSide: boolean): Promise<void> {
  return forEachObject(client, objects, async ({ live, removals, unlisted, afterHelm, left }, patch) => {
    if (afterHelm.length > 0) await patch(markForRemoval(afterHelm));
    const transfer = { manager: HELM_MANAGER, removals: removals.filter((one) => !afterHelm.includes(one)), left };
    if (serverSide && needsFieldTransfer(live, transfer))
      await patch((current) => fieldTransferPatch(current, transfer));
    const clashing = serverSide ? [] : unlisted.filter(({ clashes }) => clashes);
    if (clashing.length > 0) await patch((current) => replaceParents(current, clashing, removals));
  });
}

/** Removes what Helm has left, and fails if a live object then still has a field that the plan showed as removed. */
export function finishRemovals(client: KubeClient, objects: DroppedFields[]): Promise<void> {
  const removing = objects.filter(({ removals }) => removals.length > 0);
  return forEachObject(client, removing, async ({ desired, removals, afterHelm }, patch) => {
    const stuckIn = (live: KubeObject) => removals.filter((one) => findUnremoved(live, [one], HELM_MANAGER).length > 0);
    const after = await patch((live) => removeFields(live, [...new Set([...afterHelm, ...stuckIn(live)])]));
    const stuck = stuckIn(after);
    if (stuck.length === 0) return;
    await patch(markForRemoval(stuck));
    throw new DiagnosticsError([unremovedDiagnostic(desired.address, findUnremoved(after, stuck, HELM_MANAGER))]);
  });
}

function markForRemoval(removals: FieldRemoval[]) {
  return (live: KubeObject) => fieldTransferPatch(live, { manager: REMOVAL_MANAGER, removals, left: [] });
}

/** A clashing field cannot go alone: a Service must have a port, and a probe a handler. */
function replaceParents(live: KubeObject, clashing: FieldRemoval[], removals: FieldRemoval[]): JsonPatch {
  return [...new Set(clashing.flatMap(({ field }) => field.parent ?? []))].flatMap((parent): JsonPatch => {
    const now = findFieldIn(live, parent);
    return now ? [{ op: "replace", path: jsonPointerTo(now), value: mergeDeclared(parent, removals) }] : [];
  });
}

function removeFields(live: KubeObject, removals: FieldRemoval[]): JsonPatch {
  const paths = removals.flatMap(({ field }) => findFieldIn(live, field) ?? []).map(jsonPointerTo);
  // Later items go first, so that the indexes of the others stay right.
  const patch: JsonPatch = paths
    .sort((a, b) => b.localeCompare(a, "en", { numeric: true }))
    .map((path) => ({ op: "remove", path }));
  const entries = live.metadata.managedFields ?? [];
  const others = entries.filter(({ manager }) => manager !== REMOVAL_MANAGER);
  return others.length < entries.length ? [...patch, managedFieldsPatch(others)] : patch;
}

async function forEachObject(
  client: KubeClient,
  objects: DroppedFields[],
  act: (dropped: DroppedFields, patch: PatchObject) => Promise<void>,
): Promise<void> {
  const discovery = new ApiDiscovery(client);
  const diagnostics: Diagnostic[] = [];
  await pLimit(MAX_CONCURRENT_REQUESTS).map(objects, async (dropped) => {
    const { ref, address } = dropped.desired;
    try {
      const resource = await discovery.resourceInAnyVersion(ref);
      if (!resource) return;
      const target = { path: resourcePath(resource, ref), uid: dropped.live.metadata.uid, manager: HELM_MANAGER };
      await act(dropped, (patchFor) => patchCurrent(client, target, patchFor));
    } catch (error) {
      diagnostics.push(...toDiagnostics(error).map((one) => aboutObject(address, one)));
    }
  });
  if (diagnostics.length > 0) throw new DiagnosticsError(diagnostics);
}
