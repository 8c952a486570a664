import { changeOf, fieldsOf, learnSecrets } from "../../kube/changes.ts";
import type { Client } from "../../kube/client.ts";
import { Discovery } from "../../kube/discovery.ts";
import { readLive } from "../../kube/live.ts";
import { addressOf, definedBy, dig, isBuiltIn, refOf, textAt, typeOf } from "../../kube/object.ts";
import type { KubeObject, Ref } from "../../kube/object.ts";
import { project } from "../../kube/projection.ts";
import { attributesBetween, type Change } from "../../model/change.ts";
import type { Secrets } from "../../model/secrets.ts";
import { ABSENT, type Value } from "../../model/value.ts";
import type { Site } from "./cli.ts";
import { asLive, differs, holds, steadyPart } from "./compare.ts";
import type { Piece } from "./pieces.ts";

/** A rendered object, and what the cluster has in its place. */
export interface Placed extends Piece {
  ref: Ref;
  address: string;
  live?: KubeObject;
}

/** An object that the release is to have. */
export interface Wanted extends Placed {
  /** With unknowns for what differs on every render. */
  fields: Value;
  /** Its name differs on every render, or only an upgrade renders it. */
  fleeting: boolean;
}

/** What one object needs. A change that is not `pressing` is only made when something else calls for an upgrade. */
export interface Need {
  change?: Change;
  drift?: Change;
  pressing: boolean;
}

export type Place = (pieces: Piece[]) => Promise<Placed[]>;

/** `declared` may hold the CRDs of kinds that the cluster does not serve yet. With no client, nothing is live. */
export function placer({ settings, context }: Site, client: Client | undefined, declared: Piece[] = []): Place {
  const discovery = client && new Discovery(client);
  const scopes = new Map(declared.map(({ object }) => [definedBy(object), textAt(object, "spec.scope")]));
  const namespaced = async (object: KubeObject) => {
    const served = await discovery?.inAnyVersion(object);
    const scope = scopes.get(typeOf(object));
    if (served ?? isBuiltIn(object)) return served?.namespaced;
    return scope === undefined ? !/^Cluster[A-Z]|Class$/.test(object.kind) : scope === "Namespaced";
  };
  return async (pieces) => {
    const refs = await Promise.all(
      pieces.map(async ({ object }) => refOf(object, settings.namespace, await namespaced(object))),
    );
    const live = client ? await readLive(client, refs, discovery) : [];
    for (const object of live) if (object) learnSecrets(object, context.secrets);
    return pieces.map((piece, index) => {
      const ref = refs[index] as Ref;
      return { ...piece, ref, address: addressOf(ref), live: live[index] };
    });
  };
}

const nameOf = ({ object }: Piece) => `${typeOf(object)}/${object.metadata.namespace}/${object.metadata.name}`;

/** Pairs each object with itself in the other render: by its name, or else by its slot. */
export function steadied<T extends Piece>(pieces: T[], again: Piece[], secrets: Secrets) {
  const names = new Set(pieces.map(nameOf));
  const byName = new Map(again.map((piece) => [nameOf(piece), piece]));
  const bySlot = new Map(again.filter((piece) => !names.has(nameOf(piece))).map((piece) => [piece.slot, piece]));
  const fields = ({ object }: Piece) => fieldsOf(object, object, secrets);
  return pieces.map((piece) => {
    const namesake = byName.get(nameOf(piece));
    const twin = namesake ?? bySlot.get(piece.slot);
    const renamed = !namesake && twin !== undefined;
    return { ...piece, fields: steadyPart(fields(piece), fields(twin ?? piece)), fleeting: !namesake, renamed };
  });
}

/** An object whose name cannot be known goes by its template. */
export function wantedOf(placed: Placed[], again: Piece[], secrets: Secrets): Wanted[] {
  return steadied(placed, again, secrets).map(({ renamed, ...one }) =>
    renamed ? { ...one, live: undefined, address: addressOf({ ...one.ref, name: `(${one.slot})` }) } : one,
  );
}

export function creation({ address, ref, fields }: Wanted): Change {
  return changeOf({ address, ref }, "create", attributesBetween(ABSENT, fields));
}

/** Helm leaves an object that asks for it, and only stops managing it. */
export function removal(placed: Placed): Change[] {
  if (!placed.live) return [];
  return [changeOf(placed, isKept(placed) ? "forget" : "delete")];
}

export function isKept({ live, object }: Placed): boolean {
  return [live, object].some((one) => one?.metadata.annotations?.["helm.sh/resource-policy"] === "keep");
}

export function isOwned({ live }: Placed, { settings }: Site): boolean {
  const annotations = live?.metadata.annotations ?? {};
  const [name, namespace] = ["name", "namespace"].map((key) => annotations[`meta.helm.sh/release-${key}`]);
  return name === settings.release && namespace === settings.namespace;
}

/** Such a Job is meant to vanish. */
export function expires({ object }: Piece): boolean {
  return typeOf(object) === "Job" && dig(object, "spec.ttlSecondsAfterFinished") !== undefined;
}

export interface Manner {
  secrets: Secrets;
  /** Helm applies this release server-side. */
  serverSide: boolean;
  /** The last upgrade failed, so some objects may be upgraded already. */
  resuming: boolean;
}

/** Compares an object with what the deployed revision has of it, and that with what is live. */
export function needOf(wanted: Wanted, deployed: Piece | undefined, { secrets, serverSide, resuming }: Manner): Need {
  const { ref, live, fields } = wanted;
  if (!deployed) return { change: creation(wanted), pressing: !wanted.fleeting };
  const before = fieldsOf(ref, deployed.object, secrets);
  const edited = differs(before, fields) || deployed.object.apiVersion !== wanted.object.apiVersion;
  if (!live && expires(wanted)) return { change: creation(wanted), pressing: edited };
  if (!live) return { change: creation(wanted), drift: changeOf(wanted, "delete"), pressing: true };

  const seen = (declared: KubeObject) => fieldsOf(ref, project(live, declared, ""), secrets);
  // A field that is to be removed does not show in whether the live object holds what is wanted.
  const removalsDone = () => !holds(before, seen(deployed.object), true) || holds(before, fields, true);
  if (resuming && holds(fields, seen(wanted.object), serverSide) && removalsDone()) return { pressing: false };

  // An object that is read in another version cannot be compared with what was declared.
  const now =
    live.apiVersion === deployed.object.apiVersion ? asLive(before, seen(deployed.object), serverSide) : before;
  // Client-side, Helm patches a custom resource without looking at it.
  const repairs = serverSide || (isBuiltIn(ref) && !/^(?:CustomResourceDefinition|APIService)$/.test(ref.kind));
  const update = (from: Value, to: Value) => {
    const attributes = attributesBetween(from, to);
    return attributes.length > 0 ? changeOf(wanted, "update", attributes) : undefined;
  };
  return {
    change: update(repairs ? now : before, fields),
    drift: resuming ? undefined : update(before, now),
    pressing: edited || (repairs && differs(now, fields)),
  };
}
