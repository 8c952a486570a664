import { buildObjectChange, comparableFields } from "../../kube/changes.ts";
import { isSelfDeletingJob } from "../../kube/jobs.ts";
import { isBuiltIn, type KubeObject } from "../../kube/object.ts";
import { stepsTo } from "../../kube/ownership/live-field.ts";
import { findUnremoved, shownFields } from "../../kube/ownership/removals.ts";
import { projectOntoDeclared } from "../../kube/projection.ts";
import { attributesBetween, type Change } from "../../model/change.ts";
import type { Secrets } from "../../model/secrets.ts";
import { ABSENT, type Value } from "../../model/value.ts";
import { differsInKnownFields, liveSatisfies, overlayLive } from "./compare.ts";
import { HELM_MANAGER, type DroppedFields } from "./dropped-fields.ts";
import { hasKeepPolicy, type LocatedObject } from "./locate.ts";
import type { RenderPair } from "./render.ts";
import type { RenderedObject } from "./rendered-objects.ts";
import type { DesiredObject } from "./volatile.ts";

/** How one object differs. Unless it `forcesUpgrade`, its change is made only when another one causes an upgrade. */
export interface ObjectDiff {
  change?: Change;
  drift?: Change;
  forcesUpgrade: boolean;
}

export function planCreation({ address, ref, fields }: DesiredObject): Change {
  return buildObjectChange({ address, ref }, "create", attributesBetween(ABSENT, fields));
}

/** Helm does not delete an object with `helm.sh/resource-policy: keep`. It only stops managing it. */
export function planRemoval(located: LocatedObject): Change[] {
  if (!located.live) return [];
  return [buildObjectChange(located, hasKeepPolicy(located) ? "forget" : "delete")];
}

export interface ObjectDiffOptions {
  secrets: Secrets;
  /** Helm applies this release server-side. */
  serverSide: boolean;
  /** The last upgrade failed, so some objects may be upgraded already. */
  resuming: boolean;
}

/** A three-way diff of the desired object, the one in the deployed revision, and the live one. */
export function diffObject(
  desired: DesiredObject,
  deployed: RenderedObject | undefined,
  dropped: DroppedFields | undefined,
  { secrets, serverSide, resuming }: ObjectDiffOptions,
): ObjectDiff {
  const { ref, live, fields } = desired;
  if (!deployed) return { change: planCreation(desired), forcesUpgrade: !desired.inOneRenderOnly };
  const before = comparableFields(ref, deployed.object, secrets);
  const edited = differsInKnownFields(before, fields) || deployed.object.apiVersion !== desired.object.apiVersion;
  if (!live && isSelfDeletingJob(desired.object)) return { change: planCreation(desired), forcesUpgrade: edited };
  if (!live || !dropped)
    return { change: planCreation(desired), drift: buildObjectChange(desired, "delete"), forcesUpgrade: true };

  const { removals, unlisted, left } = dropped;
  const liveFields = (declared: KubeObject, removed = unlisted) =>
    comparableFields(ref, projectOntoDeclared(live, declared, shownFields(removed)), secrets);
  // A live object can have every desired field and still have one that is to be removed.
  const removalsDone = () =>
    unlisted.length + findUnremoved(live, removals, HELM_MANAGER).length === 0 &&
    (!liveSatisfies(before, liveFields(deployed.object), true) || liveSatisfies(before, fields, true));
  if (resuming && liveSatisfies(fields, liveFields(desired.object), serverSide) && removalsDone())
    return { forcesUpgrade: false };

  // An object that is read in another version cannot be compared with what was declared.
  const current =
    live.apiVersion === deployed.object.apiVersion
      ? overlayLive(before, liveFields(deployed.object), serverSide)
      : before;
  // Client-side, Helm patches a custom resource without reading its live state, so it does not revert drift there.
  const revertsDrift = serverSide || (isBuiltIn(ref) && !/^(?:CustomResourceDefinition|APIService)$/.test(ref.kind));
  const staying = new Set(serverSide ? left.map(({ field }) => stepsTo(field).join()) : []);
  const update = (from: Value, to: Value) => {
    const attributes = attributesBetween(from, to).filter(({ path }) => !staying.has(path.join()));
    return attributes.length > 0 ? buildObjectChange(desired, "update", attributes) : undefined;
  };
  const from = unlisted.length > 0 ? liveFields(desired.object, removals) : revertsDrift ? current : before;
  return {
    change: update(from, fields),
    drift: resuming ? undefined : update(before, current),
    forcesUpgrade: edited || unlisted.length > 0 || (revertsDrift && differsInKnownFields(current, fields)),
  };
}

/**
 * Deployed objects that are not rendered any more. One that only an install renders does not force an upgrade, nor does
 * one whose name differs on every render.
 */
export function diffRemovedObjects(
  deployed: Map<string, LocatedObject>,
  located: LocatedObject[],
  desired: DesiredObject[],
  { second }: RenderPair,
): ObjectDiff[] {
  const kept = new Set(located.map(({ address }) => address));
  const renamed = new Set(
    desired.filter(({ inOneRenderOnly }) => inOneRenderOnly).map(({ templateKey }) => templateKey),
  );
  const installed = new Set(second.objects.map(({ templateKey, object }) => `${templateKey} ${object.metadata.name}`));
  const expected = ({ templateKey, object }: RenderedObject) =>
    renamed.has(templateKey) || installed.has(`${templateKey} ${object.metadata.name}`);
  const sameName = (old: LocatedObject) =>
    located.some(
      ({ object, templateKey }) => templateKey === old.templateKey && object.metadata.name === old.object.metadata.name,
    );
  return [...deployed.values()]
    .filter(({ address }) => !kept.has(address))
    .flatMap((old) => planRemoval(old).map((change) => ({ change, forcesUpgrade: !expected(old) || sameName(old) })));
}
