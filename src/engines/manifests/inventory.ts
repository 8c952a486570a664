import { gunzipSync, gzipSync } from "node:zlib";
import * as z from "zod";
import type { Client } from "../../kube/client.ts";
import { Failure, KubeError } from "../../kube/failure.ts";
import { listAll } from "../../kube/live.ts";
import { addressOf, textAt, type KubeObject, type Ref } from "../../kube/object.ts";
import { digestOf } from "../../lib/digest.ts";
import type { StageContext } from "../../model/engine.ts";
import { Problem } from "../../model/problem.ts";

const FORMAT = 1;
const LABEL = "slipway/inventory";
const NAMESPACE = "kube-system";
const PATH = `/api/v1/namespaces/${NAMESPACE}/configmaps`;
/** A ConfigMap holds 1 MB. A longer list than this is compressed. */
const PLAIN_BYTES = 256 * 1024;

/** In place of a uid, while an object is being created or replaced. */
export const CREATING = "creating";
export const REPLACING = "replacing";

export interface Entry {
  ref: Ref;
  /** From `markOf`, or `CREATING` or `REPLACING`. */
  uid: string;
  /** See `settledAs`. */
  settled?: string;
}

/** What one stage has applied, by `addressOf`. Only what is listed here is ever pruned. */
export interface Inventory {
  name: string;
  cluster: string;
  stage: string;
  entries: Map<string, Entry>;
  /** The ConfigMap as it was read or last written. Nothing when there is none yet. */
  stored?: KubeObject;
}

export interface Inventories {
  own: Inventory;
  /** The stage's under the cluster's former name. Its entries are among `own`'s. */
  former?: Inventory;
  others: Inventory[];
}

const ROWS = z.array(z.tuple([z.string(), z.string(), z.string(), z.string(), z.string(), z.string().optional()]));

/** Enough of a uid to tell an object from a later one of the same name. */
export function markOf(object: KubeObject): string {
  return object.metadata.uid?.slice(0, 8) ?? "";
}

export function addressOfInventory({ name }: Inventory): string {
  return addressOf({ apiVersion: "v1", kind: "ConfigMap", namespace: NAMESPACE, name });
}

function nameOf(cluster: string, stage: string): string {
  const plain = (text: string) =>
    text
      .toLowerCase()
      .replace(/[^a-z\d]+/g, "-")
      .slice(0, 63);
  const unique = Buffer.from(digestOf([cluster, stage]), "base64url").toString("hex", 0, 4);
  return `slipway-${plain(cluster)}-${plain(stage)}-${unique}`;
}

export async function readInventories(client: Client, { cluster, stage }: StageContext): Promise<Inventories> {
  const all = (await listAll(client, PATH, LABEL)).map(parse);
  const name = nameOf(cluster.name, stage.name);
  const formerName = cluster.renamedFrom && nameOf(cluster.renamedFrom, stage.name);
  const [current, former] = [name, formerName].map((wanted) => all.find((one) => one.name === wanted));
  const entries = new Map([...(former?.entries ?? []), ...(current?.entries ?? [])]);
  return {
    own: { name, cluster: cluster.name, stage: stage.name, entries, stored: current?.stored },
    former,
    others: all.filter((one) => one !== current && one !== former),
  };
}

function parse(stored: KubeObject): Inventory {
  const { name } = stored.metadata;
  const [format, cluster, stage] = ["format", "cluster", "stage"].map((key) => textAt(stored, `data.${key}`));
  const subject = `The inventory ${name}, a ConfigMap in ${NAMESPACE},`;
  if (Number(format) > FORMAT) {
    const what = `${subject} has format ${format}, and this version of Slipway reads format ${FORMAT}.`;
    throw new Problem({ what, fix: "Use a newer version of Slipway." });
  }
  const rows = ROWS.safeParse(rowsIn(stored)).data;
  if (!rows || format !== String(FORMAT) || !cluster || !stage) {
    const fix = "Restore it, or delete it: its stage then takes its objects over again, and prunes nothing.";
    throw new Problem({ what: `${subject} is damaged.`, fix });
  }
  const entries = rows.map(([apiVersion, kind, namespace, name, uid, settled]) => {
    const ref = { apiVersion, kind, namespace: namespace || undefined, name };
    return [addressOf(ref), { ref, uid, settled }] as const;
  });
  return { name, cluster, stage, entries: new Map(entries), stored };
}

function rowsIn(stored: KubeObject): unknown {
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
export async function writeInventory(client: Client, inventory: Inventory): Promise<void> {
  const { name, cluster, stage, entries, stored } = inventory;
  const rows = [...entries.values()].map(({ ref, uid, settled }) =>
    JSON.stringify([ref.apiVersion, ref.kind, ref.namespace ?? "", ref.name, uid, ...(settled ? [settled] : [])]),
  );
  const objects = `[\n${rows.sort().join(",\n")}\n]\n`;
  const plain = objects.length <= PLAIN_BYTES;
  const body = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name, labels: { [LABEL]: "true" }, resourceVersion: stored?.metadata.resourceVersion },
    data: { format: String(FORMAT), cluster, stage, ...(plain && { objects }) },
    ...(!plain && { binaryData: { objects: gzipSync(objects).toString("base64") } }),
  };
  const [method, path] = stored ? ["PUT", `${PATH}/${name}`] : ["POST", PATH];
  inventory.stored = await client.call<KubeObject>(method, path, { body, mutates: true }).catch(raced);
}

export async function deleteInventory(client: Client, inventory: Inventory): Promise<void> {
  if (!inventory.stored) return;
  const body = { preconditions: { resourceVersion: inventory.stored.metadata.resourceVersion } };
  await client.call("DELETE", `${PATH}/${inventory.name}`, { body, mutates: true }).catch(raced);
  inventory.stored = undefined;
}

function raced(error: unknown): never {
  if (!(error instanceof KubeError) || ![404, 409].includes(error.status)) throw error;
  throw new Failure([
    { summary: "The stage's inventory was changed by somebody else since the plan.", class: "transient" },
  ]);
}
