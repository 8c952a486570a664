import { ignoringAbort, type KubeClient } from "../../kube/client.ts";
import { deleteObject } from "../../kube/delete.ts";
import { ApiDiscovery, resourcePath, type ApiResource } from "../../kube/discovery.ts";
import { DiagnosticsError, KubeError } from "../../kube/errors.ts";
import { fetchLiveObjects } from "../../kube/live.ts";
import type { KubeObject } from "../../kube/object.ts";
import { fieldTransferPatch, needsFieldTransfer, patchCurrent } from "../../kube/ownership/transfer-fields.ts";
import { describeField } from "../../kube/ownership/live-field.ts";
import { unremovedDiagnostic } from "../../kube/ownership/messages.ts";
import { findUnremoved } from "../../kube/ownership/removals.ts";
import { poll } from "../../retry/poll.ts";
import { systemClock } from "../../system/clock.ts";
import { limitDiagnostics, MISSING_OBJECT } from "./errors.ts";
import type { DeclaredObject } from "./locate.ts";
import type { ObjectOperation } from "./operation.ts";
import { FIELD_MANAGER, serverSideApply } from "./server-side-apply.ts";
import type { ConnectedStage } from "./stage.ts";

/** How long to wait for the API server to notice a CRD or an object that was just applied. */
const CATCH_UP_MS = 10_000;

function pollBriefly<T>({ signal }: KubeClient, send: () => Promise<T>, done: (response: T) => boolean): Promise<T> {
  return poll({ clock: systemClock, signal, forMs: CATCH_UP_MS, longestMs: 1000 }, send, done);
}

/** Applies an operation's object, and returns the resulting live object. */
export async function applyObject(
  stage: ConnectedStage,
  operation: ObjectOperation,
  declared: DeclaredObject,
): Promise<KubeObject> {
  const { client } = stage;
  const resource = declared.resource ?? (await waitForResource(stage, declared));
  const exists = operation.change.action === "update" || operation.change.action === "import";
  const options = { force: operation.force, uid: exists ? operation.live?.metadata.uid : undefined };
  const { live, ownership } = operation;
  if (exists && live && ownership && needsFieldTransfer(live, ownership)) {
    const target = { path: resourcePath(resource, live.metadata), uid: options.uid, manager: FIELD_MANAGER };
    await patchCurrent(client, target, (current) => fieldTransferPatch(current, ownership));
  }
  const send = () => serverSideApply(client, resource, declared, options).catch(returnKubeError);
  const tooEarly = ({ message, status }: KubeError) =>
    !/webhook/.test(message) &&
    (status === 404 || MISSING_OBJECT.test(message) || /not declared in schema/.test(message));

  const response = await (operation.notValidatedBecause
    ? pollBriefly(client, send, (one) => !(one instanceof KubeError && tooEarly(one)))
    : send());
  if (!(response instanceof KubeError)) {
    if (exists) checkRemovals(operation, response);
    return response;
  }
  if (response.status !== 409 && !/metadata\.uid/.test(response.message)) throw response;
  throw new DiagnosticsError([
    { summary: "Somebody else changed it after the plan.", detail: response.message, class: "transient" },
  ]);
}

function returnKubeError(error: unknown): KubeError {
  if (error instanceof KubeError) return error;
  throw error;
}

/** Waits for a kind that the cluster did not serve when the plan was made. */
async function waitForResource({ client, discovery }: ConnectedStage, { ref }: DeclaredObject): Promise<ApiResource> {
  const resource =
    (await discovery.resource(ref)) ??
    (await pollBriefly(client, () => new ApiDiscovery(client).resource(ref), Boolean));
  if (resource) return resource;
  throw new DiagnosticsError([
    { summary: `The cluster does not serve ${ref.kind} in ${ref.apiVersion} yet.`, class: "transient" },
  ]);
}

/** A removal is done when the object that the server stored lacks it. */
function checkRemovals({ change, ownership, putBack = [] }: ObjectOperation, applied: KubeObject): void {
  const disclosed = new Set(putBack.map(({ field }) => describeField(field)));
  const shown = (ownership?.removals ?? []).filter(({ field }) => !disclosed.has(describeField(field)));
  const unremoved = findUnremoved(applied, shown, FIELD_MANAGER);
  if (unremoved.length > 0) throw new DiagnosticsError([unremovedDiagnostic(change.address, unremoved)]);
}

/** Deletes only the object that was planned. If another has taken its name, the planned one is already gone. */
export async function requestDeletion(
  { client, discovery }: ConnectedStage,
  { ref, live }: ObjectOperation,
): Promise<void> {
  const resource = await discovery.resourceInAnyVersion(ref);
  if (!resource || live?.metadata.deletionTimestamp) return;
  await deleteObject(client, resource, ref, live?.metadata.uid).catch((error: unknown) => {
    if (!(error instanceof KubeError && error.status === 409 && /UID/.test(error.message))) throw error;
  });
}

/** Checks once even after an abort, so that the deletions which finished are reported. */
export async function waitUntilGone(
  { client }: ConnectedStage,
  operations: ObjectOperation[],
  onGone: (operation: ObjectOperation) => void,
): Promise<void> {
  let left: { operation: ObjectOperation; now?: KubeObject }[] = operations.map((operation) => ({ operation }));
  const check = async () => {
    const refs = left.map(({ operation }) => operation.ref);
    const objects = await fetchLiveObjects(ignoringAbort(client), refs);
    left = left.flatMap(({ operation }, index) => {
      const now = objects[index];
      if (now && now.metadata.uid === operation.live?.metadata.uid) return [{ operation, now }];
      onGone(operation);
      return [];
    });
  };
  await poll({ clock: systemClock, signal: client.signal, firstMs: 50 }, check, () => left.length === 0);
  if (left.length === 0) return;
  const diagnostics = left.map(({ operation: { change }, now }) => {
    const finalizers = now?.metadata.finalizers?.join(", ");
    const summary = `${change.address} is still being deleted${finalizers ? `: it waits for ${finalizers}` : ""}.`;
    return { summary, address: change.address, class: "timeout" as const };
  });
  throw new DiagnosticsError(limitDiagnostics(diagnostics));
}
