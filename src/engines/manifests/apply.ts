import pLimit from "p-limit";
import { ignoringAbort, MAX_CONCURRENT_REQUESTS } from "../../kube/client.ts";
import { DiagnosticsError, toDiagnostics } from "../../kube/errors.ts";
import { checkSameCluster } from "../../kube/identity.ts";
import { isSelfDeletingJob } from "../../kube/jobs.ts";
import { kindDefinedBy, objectAddress, type KubeObject } from "../../kube/object.ts";
import { declaredFieldsOf } from "../../kube/ownership/live-field.ts";
import { fieldsAppliedBy } from "../../kube/ownership/managers.ts";
import { findFieldChanges } from "../../kube/ownership/removals.ts";
import { waitUntilReady } from "../../kube/wait.ts";
import type { Diagnostic } from "../../model/diagnostic.ts";
import { systemClock } from "../../system/clock.ts";
import type { ApplyLog } from "./apply-log.ts";
import { diffAgainstLive, digestApplied } from "./diff.ts";
import { explainObjectError, limitDiagnostics } from "./errors.ts";
import { CREATING, deleteInventory, REPLACING, shortUid, writeInventory, type InventoryEntry } from "./inventory.ts";
import type { DeclaredObject } from "./locate.ts";
import type { ObjectOperation } from "./operation.ts";
import type { ManifestsPlan } from "./plan.ts";
import { FIELD_MANAGER } from "./server-side-apply.ts";
import type { ConnectedStage } from "./stage.ts";
import { applyWaveOf, groupIntoWaves, WEBHOOK_WAVE } from "./waves.ts";
import { applyObject, requestDeletion, waitUntilGone } from "./write.ts";

/** API servers start calling a new webhook shortly after it is stored, and give no sign of when. */
const WEBHOOK_LAG_MS = 1000;

interface RunningApply extends ConnectedStage {
  entries: Map<string, InventoryEntry>;
  log: ApplyLog;
  /** Changes that are complete only once the inventory is stored. */
  inventoryOnly: string[];
}

/** At the first failure or an abort, starts nothing more and lets the requests in flight finish. */
export async function applyManifestsPlan(stage: ConnectedStage, plan: ManifestsPlan, log: ApplyLog): Promise<void> {
  const { client } = stage;
  const { own } = plan.inventories;
  await checkSameCluster(client, plan.planned.identity);
  if (plan.planned.changes.length === 0) return;
  const apply: RunningApply = { ...stage, entries: own.entries, log, inventoryOnly: [] };
  await recordIntent(apply, plan);

  const diagnostics: Diagnostic[] = [];
  const collect = (error: unknown) => void diagnostics.push(...toDiagnostics(error));
  await runOperations(apply, plan.operations).catch(collect);
  const emptied = plan.request.destroy && own.entries.size === 0;
  await (emptied ? deleteInventory(client, own) : writeInventory(client, own)).then(
    () => apply.inventoryOnly.forEach((address) => log.mark(address, "completed")),
    collect,
  );
  if (diagnostics.length > 0) throw new DiagnosticsError(diagnostics);
}

/** Adds the objects to the inventory before they are written, so that a crash cannot orphan one. */
async function recordIntent(
  apply: RunningApply,
  { operations, inventories: { own, former }, rename }: ManifestsPlan,
): Promise<void> {
  stopIfAborted(apply);
  let changed = false;
  for (const { change, key, ref, live } of operations) {
    const uids = { create: CREATING, replace: REPLACING, update: live && shortUid(live) };
    const uid = change.action in uids ? uids[change.action as keyof typeof uids] : undefined;
    if (uid === undefined || apply.entries.get(key)?.uid === uid) continue;
    apply.entries.set(key, { ref, uid, fields: {} });
    changed = true;
  }
  if (rename) apply.log.mark(rename.address, "started");
  if (changed || rename) await writeInventory(apply.client, own);
  if (former) await deleteInventory(apply.client, former);
  if (rename) apply.log.mark(rename.address, "completed");
}

async function runOperations(apply: RunningApply, operations: ObjectOperation[]): Promise<void> {
  const waves = groupIntoWaves(operations.filter(({ declared }) => declared));
  for (const wave of waves) {
    await runConcurrently(
      apply,
      wave,
      (operation) => operation.declared && runApplyOperation(apply, operation, operation.declared),
    );
    if (wave !== waves.at(-1)) await waitForWave(apply, wave);
  }

  const withAction = (action: string) => operations.filter(({ change }) => change.action === action);
  await runConcurrently(apply, withAction("forget"), ({ key, change }) => {
    apply.entries.delete(key);
    apply.inventoryOnly.push(change.address);
    return undefined;
  });
  for (const wave of groupIntoWaves(withAction("delete")).reverse()) await deleteWave(apply, wave);
}

async function runApplyOperation(
  apply: RunningApply,
  operation: ObjectOperation,
  declared: DeclaredObject,
): Promise<void> {
  const { action, address } = operation.change;
  if (action === "replace") {
    await requestDeletion(apply, operation);
    await waitUntilGone(apply, [operation], () => apply.log.markDestroyed(address));
  }
  const object = await applyObject(apply, operation, declared);
  const ref = { ...operation.ref, namespace: object.metadata.namespace };
  apply.entries.delete(operation.key);
  apply.entries.set(objectAddress(ref), {
    ref,
    uid: shortUid(object),
    appliedDigest: digestIfRewritten(apply, declared, object),
    fields: declaredFieldsOf(object, declared.object),
  });
  if (action === "import") apply.inventoryOnly.push(address);
  else apply.log.mark(address, "completed");
}

function digestIfRewritten(
  { context }: RunningApply,
  { object }: DeclaredObject,
  applied: KubeObject,
): string | undefined {
  if (isSelfDeletingJob(object)) return digestApplied(object);
  const { removals } = findFieldChanges(applied, object, {
    manager: FIELD_MANAGER,
    former: fieldsAppliedBy(applied, FIELD_MANAGER) ?? {},
  });
  const { projected, attributes } = diffAgainstLive(object, applied, context.secrets, removals);
  return attributes.length > 0 ? digestApplied(object, projected) : undefined;
}

async function waitForWave({ client, context, attempt }: RunningApply, wave: ObjectOperation[]): Promise<void> {
  const definitions = wave.filter(({ declared }) => declared && kindDefinedBy(declared.object)).map(({ ref }) => ref);
  const options = { timeoutMs: attempt.timeoutMs, secrets: context.secrets };
  await waitUntilReady(client, definitions, (reason) => context.print(`Waiting for ${reason}`), options);
  if (wave.some(({ ref }) => applyWaveOf(ref) === WEBHOOK_WAVE)) await systemClock.sleep(WEBHOOK_LAG_MS, client.signal);
}

async function deleteWave(apply: RunningApply, wave: ObjectOperation[]): Promise<void> {
  const requested: ObjectOperation[] = [];
  const onGone = ({ key, change }: ObjectOperation) => {
    apply.entries.delete(key);
    apply.log.mark(change.address, "completed");
  };
  try {
    await runConcurrently(apply, wave, (operation) =>
      requestDeletion(apply, operation).then(() => void requested.push(operation)),
    );
  } catch (error) {
    const singleCheck = { ...apply, client: { ...ignoringAbort(apply.client), signal: AbortSignal.abort() } };
    await waitUntilGone(singleCheck, requested, onGone).catch(toDiagnostics);
    throw error;
  }
  await waitUntilGone(apply, requested, onGone);
}

/** Runs the operations concurrently. After a failure or an abort, throws once those already started have ended. */
async function runConcurrently(
  apply: RunningApply,
  operations: ObjectOperation[],
  act: (operation: ObjectOperation) => Promise<void> | undefined,
): Promise<void> {
  const diagnostics: Diagnostic[] = [];
  let started = 0;
  await pLimit(MAX_CONCURRENT_REQUESTS).map(operations, async (operation) => {
    if (diagnostics.length > 0 || apply.client.signal.aborted) return;
    started++;
    apply.log.mark(operation.change.address, "started");
    try {
      await act(operation);
    } catch (error) {
      apply.log.mark(operation.change.address, "failed");
      diagnostics.push(...explainObjectError(error, operation));
    }
  });
  if (diagnostics.length > 0) throw new DiagnosticsError(limitDiagnostics(diagnostics));
  if (started < operations.length) stopIfAborted(apply);
}

function stopIfAborted({ client }: RunningApply): void {
  if (client.signal.aborted)
    throw new DiagnosticsError([{ summary: "The apply was stopped before it finished.", class: "timeout" }]);
}
