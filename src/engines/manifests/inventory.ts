import { gunzipSync, gzipSync } from "node:zlib";
import * as z from "zod";
import type { KubeClient } from "../../kube/client.ts";
import { DiagnosticsError, KubeError } from "../../kube/errors.ts";
import { textAt } from "../../kube/json.ts";
import { listObjects } from "../../kube/live.ts";
import { objectAddress, type KubeObject, type ObjectRef } from "../../kube/object.ts";
import type { FieldSet } from "../../kube/ownership/field-set.ts";
import { digestOf } from "../../lib/digest.ts";
import type { StageContext } from "../../model/engine.ts";
import { Problem } from "../../model/problem.ts";
import { packDeclaredFields, unpackDeclaredFields } from "./declared-fields.ts";
import { hasOurFieldManager } from "./server-side-apply.ts";

const FORMAT = 1;
const LABEL = "slipway/inventory";
const NAMESPACE = "kube-system";
const PATH = `/api/v1/namespaces/${NAMESPACE}/configmaps`;
/** What a ConfigMap holds, less some room for its other keys. */
const MAX_BYTES = 1000 * 1024;
/** A longer list than this is compressed. */
const PLAIN_BYTES = 256 * 1024;

/** In place of a uid, while an object is being created or replaced. */
export const CREATING = "creating";
export const REPLACING = "replacing";

export interface InventoryEntry {
  ref: ObjectRef;
  /** A `shortUid`, or `CREATING` or `REPLACING`. */
  uid: string;
  /** See `digestApplied`. */
  appliedDigest?: string;
  /** The fields that its manifest declared at the last apply. The first release did not store them. */
  fields?: FieldSet;
}

/** The objects that one stage has applied, by `objectAddress`. Only what is listed here is ever pruned. */
export interface Inventory {
  name: string;
  cluster: string;
  stage: string;
  entries: Map<string, InventoryEntry>;
  /** The ConfigMap as it was read or last written. Undefined when there is none yet. */
  stored?: KubeObject;
}

export interface Inventories {
  own: Inventory;
  /** The stage's inventory under the cluster's former name. Its entries are merged into `own`. */
  former?: Inventory;
  others: Inventory[];
}

const ROWS = z.array(z.tuple([z.string(), z.string(), z.string(), z.string(), z.string(), z.string().optional()]));

/** Enough of a uid to tell an object from a later one of the same name. */
export function shortUid(object: KubeObject): string {
  return object.metadata.uid?.slice(0, 8) ?? "";
}

export function inventoryAddress({ name }: Inventory): string {
  return objectAddress({ apiVersion: "v1", kind: "ConfigMap", namespace: NAMESPACE, name });
}

function inventoryName(cluster: string, stage: string): string {
  const plain = (text: string) =>
    text
      .toLowerCase()
      .replace(/[^a-z\d]+/g, "-")
      .slice(0, 63);
  const unique = Buffer.from(digestOf([cluster, stage]), "base64url").toString("hex", 0, 4);
  return `slipway-${plain(cluster)}-${plain(stage)}-${unique}`;
}

export async function fetchInventories(client: KubeClient, { cluster, stage }: StageContext): Promise<Inventories> {
  const all = (await listObjects(client, PATH, LABEL)).map(parseInventory);
  const name = inventoryName(cluster.name, stage.name);
  const formerName = cluster.renamedFrom && inventoryName(cluster.renamedFrom, stage.name);
  const [current, former] = [name, formerName].map((wanted) => all.find((one) => one.name === wanted));
  const entries = new Map([...(former?.entries ?? []), ...(current?.entries ?? [])]);
  return {
    own: { name, cluster: cluster.name, stage: stage.name, entries, stored: current?.stored },
    former,
    others: all.filter((one) => one !== current && one !== former),
  };
}

function parseInventory(stored: KubeObject): Inventory {
  const { name } = stored.metadata;
  const [format, cluster, stage] = ["format", "cluster", "stage"].map((key) => textAt(stored, `data.${key}`));
  const subject = `The inventory ${name}, a ConfigMap in ${NAMESPACE},`;
  if (Number(format) > FORMAT) {
    const what = `${subject} has format ${format}, and this version of Slipway reads format ${FORMAT}.`;
    throw new Problem({ what, fix: "Use a newer version of Slipway." });
  }
  const rows = ROWS.safeParse(decodeRows(stored)).data;
  const fields = unpackDeclaredFields(textAt(stored, "binaryData.fields"));
  if (!rows || !fields || format !== String(FORMAT) || !cluster || !stage) {
    const fix = "Restore it, or delete it: its stage then imports its objects again, and prunes nothing.";
    throw new Problem({ what: `${subject} is damaged.`, fix });
  }
  const entries = rows.map(([apiVersion, kind, namespace, name, uid, appliedDigest]) => {
    const ref = { apiVersion, kind, namespace: namespace || undefined, name };
    const key = objectAddress(ref);
    return [key, { ref, uid, appliedDigest, fields: fields.get(key) }] as const;
  });
  return { name, cluster, stage, entries: new Map(entries), stored };
}

function decodeRows(stored: KubeObject): unknown {
  const packed = textAt(stored, "binaryData.objects");
  try {
    return JSON.parse(
      packed ? gunzipSync(Buffer.from(packed, "base64")).toString() : (textAt(stored, "data.objects") ?? ""),
    );
  } catch {
    return undefined;
  }
}

/** Fails if anybody has written it since it was read. */
export async function writeInventory(client: KubeClient, inventory: Inventory): Promise<void> {
  const { name, cluster, stage, entries, stored } = inventory;
  const rows = [...entries.values()].map(({ ref, uid, appliedDigest }) =>
    JSON.stringify([
      ref.apiVersion,
      ref.kind,
      ref.namespace ?? "",
      ref.name,
      uid,
      ...(appliedDigest ? [appliedDigest] : []),
    ]),
  );
  const objects = `[\n${rows.sort().join(",\n")}\n]\n`;
  const packed = objects.length > PLAIN_BYTES ? gzipSync(objects) : undefined;
  const fields = packDeclaredFields(
    [...entries].flatMap(([key, entry]): [string, FieldSet][] => (entry.fields ? [[key, entry.fields]] : [])),
    MAX_BYTES - (packed ?? objects).length,
  );
  const body = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name, labels: { [LABEL]: "true" }, resourceVersion: stored?.metadata.resourceVersion },
    data: { format: String(FORMAT), cluster, stage, ...(!packed && { objects }) },
    binaryData: { ...(packed && { objects: packed.toString("base64") }), ...(fields && { fields }) },
  };
  const [method, path] = stored ? ["PUT", `${PATH}/${name}`] : ["POST", PATH];
  inventory.stored = await client.call<KubeObject>(method, path, { body, mutates: true }).catch(rethrowAsConflict);
}

export async function deleteInventory(client: KubeClient, inventory: Inventory): Promise<void> {
  if (!inventory.stored) return;
  const body = { preconditions: { resourceVersion: inventory.stored.metadata.resourceVersion } };
  await client.call("DELETE", `${PATH}/${inventory.name}`, { body, mutates: true }).catch(rethrowAsConflict);
  inventory.stored = undefined;
}

function rethrowAsConflict(error: unknown): never {
  if (!(error instanceof KubeError) || ![404, 409].includes(error.status)) throw error;
  throw new DiagnosticsError([
    { summary: "The stage's inventory was changed by somebody else since the plan.", class: "transient" },
  ]);
}

/** Whether `live` is the object that the entry records. One that was recreated under the same name is not ours. */
export function isTrackedObject({ uid }: InventoryEntry, live: KubeObject): boolean {
  if (uid !== CREATING && uid !== REPLACING) return uid === shortUid(live);
  // An object that declares no field, such as a bare Namespace, has no record of who applied it.
  return hasOurFieldManager(live) || (live.metadata.managedFields ?? []).length === 0;
}
