import { isSelfDeletingJob } from "../../kube/jobs.ts";
import { buildObjectChange, buildObjectCreation, comparableFields, registerSecretData } from "../../kube/changes.ts";
import { DiagnosticsError } from "../../kube/errors.ts";
import { qualifiedKind, type KubeObject } from "../../kube/object.ts";
import { attributesBetween, type Change } from "../../model/change.ts";
import { Problem } from "../../model/problem.ts";
import type { Secrets } from "../../model/secrets.ts";
import { diffAgainstLive, digestApplied } from "./diff.ts";
import { CREATING, shortUid, type InventoryEntry } from "./inventory.ts";
import type { DeclaredObject } from "./locate.ts";
import type { AnnotatedOperation, ObjectOperation, ValidatedOperation } from "./operation.ts";
import type { FieldOwnership } from "./ownership.ts";
import { hasOurFieldManager } from "./server-side-apply.ts";

/** The operation that a declared object appears to need, before the dry run. */
export function draftOperation(
  declared: DeclaredObject,
  found: { live?: KubeObject; ownership?: FieldOwnership; entry?: InventoryEntry; replace: boolean },
  secrets: Secrets,
): ObjectOperation | undefined {
  const { live, ownership, entry, replace } = found;
  const { address, key, ref } = declared;
  const { object } = ownership ?? declared;
  const operation = (change: Change): ObjectOperation => ({
    change,
    key,
    ref,
    declared: { ...declared, object },
    live,
    ownership,
  });
  if (!live) {
    const hasRun = !replace && isSelfDeletingJob(object) && entry?.appliedDigest === digestApplied(object);
    return hasRun ? undefined : operation(buildObjectCreation(address, object, secrets));
  }

  const { projected, attributes } = diffAgainstLive(object, live, secrets, ownership?.removals);
  if (attributes.length > 0) registerSecretData({ ...object, data: projected.data }, secrets);
  if (replace) {
    refuseCascadingReplace(declared);
    const [before, after] = [comparableFields(object, projected, secrets), comparableFields(object, object, secrets)];
    const whole = attributesBetween(before, after, { keepUnchanged: true });
    return operation({ ...buildObjectChange({ address, ref, live }, "replace", whole), cause: "request" });
  }
  if (live.metadata.deletionTimestamp) {
    const summary = `${address} is being deleted, and cannot be applied until it is gone.`;
    const fix = `If it stays, look at its finalizers: ${live.metadata.finalizers?.join(", ") ?? "it has none"}.`;
    throw new DiagnosticsError([{ summary, fix, address, at: declared.at, class: "transient" }]);
  }
  const unchanged =
    attributes.length === 0 ||
    (entry?.appliedDigest !== undefined && entry.appliedDigest === digestApplied(object, projected));
  const isSettled = unchanged && entry?.uid === shortUid(live);
  if (isSettled && !ownership?.changes) return undefined;
  return operation(buildObjectChange({ address, ref, live }, "update", isSettled ? [] : attributes));
}

/** The final operation, if any, once the dry run has dropped the attributes that would not change. */
export function finalizeOperation(
  operation: ValidatedOperation & AnnotatedOperation,
  entry: InventoryEntry | undefined,
  secrets: Secrets,
): AnnotatedOperation | undefined {
  const { change, declared, live, ownership } = operation;
  if (change.action !== "update" || !declared || !live) return operation;
  // A controller created it before the apply could, as happens with a new namespace's default ServiceAccount.
  if (entry?.uid === CREATING && !hasOurFieldManager(live) && !operation.conflicts?.length) {
    return { ...operation, change: buildObjectCreation(change.address, declared.object, secrets), force: false };
  }
  if (change.attributes.length > 0) return operation;
  if (entry?.uid === shortUid(live) && !ownership?.changes) return undefined;
  return { ...operation, change: { ...change, action: "import", ...(ownership?.unrecorded && { volatile: "own" }) } };
}

function refuseCascadingReplace({ ref, address, at }: DeclaredObject): void {
  if (!/^(?:Namespace|CustomResourceDefinition)$/.test(qualifiedKind(ref))) return;
  const what = `Replacing ${address} would delete objects that the plan does not show.`;
  throw new Problem({ at, what, fix: "Remove it in one change, and add it again in the next." });
}
