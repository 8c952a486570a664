import type { KubeClient } from "../../kube/client.ts";
import { resourcePath, type ApiResource } from "../../kube/discovery.ts";
import { KubeError } from "../../kube/errors.ts";
import type { JsonMap } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { needsFieldTransfer, type JsonPatch } from "../../kube/ownership/transfer-fields.ts";
import { rootField } from "../../kube/ownership/live-field.ts";
import { mergeDeclared } from "../../kube/ownership/merge.ts";
import type { DeclaredObject } from "./locate.ts";
import type { FieldConflict, ObjectOperation } from "./operation.ts";
import type { FieldOwnership } from "./ownership.ts";
import { FIELD_MANAGER, serverSideApply } from "./server-side-apply.ts";

const DECLARED_METADATA = ["labels", "annotations", "finalizers", "ownerReferences"];

/** The object that an apply would store, and the fields that it would take from other managers. */
export async function dryRunApply(
  client: KubeClient,
  resource: ApiResource,
  declared: DeclaredObject,
  { live, ownership }: ObjectOperation,
): Promise<{ served: KubeObject; conflicts: FieldConflict[] }> {
  const send = (force: boolean) => serverSideApply(client, resource, declared, { force, dryRun: true });
  const merge =
    live && ownership && needsFieldTransfer(live, ownership) && (() => dryRunMerge(client, resource, live, ownership));
  let conflicts: FieldConflict[] = [];
  const applied = await send(false).catch((error: unknown) => {
    conflicts = parseConflicts(error);
    const mayNeedRemovals = merge && error instanceof KubeError && error.status === 422;
    if (conflicts.length === 0 && !mayNeedRemovals) throw error;
  });
  return { served: merge ? await merge() : (applied ?? (await send(true))), conflicts };
}

/** A dry run cannot hand fields over first. So the result is worked out here, and the server validates that. */
function dryRunMerge(
  client: KubeClient,
  resource: ApiResource,
  live: KubeObject,
  { object, removals }: FieldOwnership,
): Promise<KubeObject> {
  const merged = mergeDeclared(rootField(live, object), removals) as KubeObject;
  const patch = (prefix: string, keys: string[], before: JsonMap, after: JsonMap) =>
    keys.flatMap((key): JsonPatch => {
      const path = `${prefix}/${key}`;
      if (after[key] !== undefined) return [{ op: "add", path, value: after[key] }];
      return before[key] === undefined ? [] : [{ op: "remove", path }];
    });
  const keys = Object.keys({ ...live, ...merged }).filter((key) => !/^(?:apiVersion|kind|metadata|status)$/.test(key));
  return client.call<KubeObject>("PATCH", resourcePath(resource, live.metadata), {
    query: { fieldManager: FIELD_MANAGER, dryRun: "All" },
    type: "application/json-patch+json",
    body: [...patch("", keys, live, merged), ...patch("/metadata", DECLARED_METADATA, live.metadata, merged.metadata)],
  });
}

function parseConflicts(error: unknown): FieldConflict[] {
  const causes = error instanceof KubeError && error.status === 409 ? error.causes : [];
  return causes
    .filter(({ reason }) => reason === "FieldManagerConflict")
    .map(({ message = "", field = "" }) => ({ manager: /"(.*?)"/.exec(message)?.[1] ?? "another manager", field }));
}
