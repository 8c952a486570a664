import { gunzipSync, gzipSync } from "node:zlib";
import type { Client } from "../../kube/client.ts";
import { Failure } from "../../kube/failure.ts";
import { listAll } from "../../kube/live.ts";
import { textAt, type Json, type KubeObject } from "../../kube/object.ts";
import type { AttemptContext } from "../../model/engine.ts";
import { mistake, type Site } from "./cli.ts";
import { readRendering, textOf, type Manifested, type Rendering } from "./pieces.ts";
import { learnValues } from "./values.ts";

/** The label that holds the digest of the chart that Slipway applied. */
export const CHART_LABEL = "slipway/chart";

/** A release as Helm stores and prints it. */
export interface ReleaseJson extends Manifested {
  info: { status: string; description?: string };
  chart?: { metadata?: { name?: string; version?: string } };
  config?: Json;
  apply_method?: string;
}

export interface Revision {
  number: number;
  status: string;
  json: ReleaseJson;
  labels: Record<string, string>;
  rendering: Rendering;
  /** The Secret or ConfigMap that holds it. */
  holder: KubeObject;
}

export interface History {
  /** Nothing when there is no release, or it was uninstalled. */
  last?: Revision;
  /** What an upgrade starts from. Nothing until an install has succeeded. */
  base?: Revision;
  /** Changes whenever anybody runs Helm on the release. */
  position: string;
}

type Storage = "secrets" | "configmaps";

/**
 * Reads Helm's own records, since its commands print neither their labels nor more than one at a time. It adds the
 * secrets in them: those that a label marks, or one of `marks`.
 */
export async function readHistory(
  site: Site,
  client: Client,
  attempt: AttemptContext,
  marks: string[] = [],
): Promise<History> {
  const { secrets } = site.context;
  const storage = storageOf(site, attempt);
  const numberOf = (holder: KubeObject) => Number(holder.metadata.labels?.version);
  const statusOf = (holder: KubeObject | undefined) => holder?.metadata.labels?.status;
  const all = await listAll(client, pathIn(site, storage), `owner=helm,name=${site.settings.release}`);
  all.sort((a, b) => numberOf(a) - numberOf(b));
  const position = `${all.at(-1)?.metadata.name} ${statusOf(all.at(-1))}`;
  const life = all.slice(all.findLastIndex((holder) => statusOf(holder) === "uninstalled") + 1);

  const open = (holder: KubeObject): Revision => {
    const json = decode(holder, storage);
    const labels = holder.metadata.labels ?? {};
    learnValues(json.config ?? {}, (mark) => mark in labels || marks.includes(mark), secrets);
    const rendering = readRendering(textOf(json), secrets);
    return { number: numberOf(holder), status: json.info.status, json, labels, rendering, holder };
  };
  const newest = life.at(-1);
  if (!newest) return { position };
  const last = open(newest);
  const deployed = life.findLast((holder) => statusOf(holder) === "deployed");
  if (deployed) return { last, base: deployed === newest ? last : open(deployed), position };
  return { last, base: life.some((holder) => statusOf(holder) === "superseded") ? last : undefined, position };
}

export function isStuck({ status }: Revision): boolean {
  return status.startsWith("pending-") || status === "uninstalling";
}

export function stuckWords({ settings }: Site, { status, number }: Revision): string {
  return `The release ${settings.release} is ${status} at revision ${number}: Helm is at work on it elsewhere, or was killed.`;
}

export function stuck(site: Site, revision: Revision): Failure {
  const fix = "Make sure that no Helm command is running on it, then unlock the cluster.";
  return new Failure([{ summary: stuckWords(site, revision), class: "needs-person", fix }]);
}

/** Marks the revision as failed, as Helm would have. A rollback would change objects in ways that nobody approved. */
export async function markFailed(
  site: Site,
  client: Client,
  attempt: AttemptContext,
  { holder, json }: Revision,
): Promise<void> {
  const storage = storageOf(site, attempt);
  const info = { ...json.info, status: "failed", description: `Left ${json.info.status}, and unlocked by Slipway` };
  const packed = gzipSync(JSON.stringify({ ...json, info })).toString("base64");
  await client.call("PATCH", `${pathIn(site, storage)}/${holder.metadata.name}`, {
    type: "application/merge-patch+json",
    mutates: true,
    body: {
      metadata: { resourceVersion: holder.metadata.resourceVersion, labels: { status: "failed" } },
      data: { release: storage === "secrets" ? Buffer.from(packed).toString("base64") : packed },
    },
  });
}

function storageOf({ shell }: Site, { env }: AttemptContext): Storage {
  const driver = env.HELM_DRIVER ?? shell.env.HELM_DRIVER ?? "";
  if (/^(?:secrets?)?$/.test(driver)) return "secrets";
  if (/^configmaps?$/.test(driver)) return "configmaps";
  throw mistake(`HELM_DRIVER is ${driver}, which Slipway cannot read.`, "Keep releases in Secrets or ConfigMaps.");
}

function pathIn({ settings }: Site, storage: Storage): string {
  return `/api/v1/namespaces/${settings.namespace}/${storage}`;
}

function decode(holder: KubeObject, storage: Storage): ReleaseJson {
  const text = textAt(holder, "data.release") ?? "";
  const bytes = Buffer.from(storage === "secrets" ? Buffer.from(text, "base64").toString() : text, "base64");
  try {
    return JSON.parse((bytes[0] === 0x1f ? gunzipSync(bytes) : bytes).toString()) as ReleaseJson;
  } catch {
    throw mistake(`Helm's record ${holder.metadata.name} cannot be read.`, "Restore it from a backup, or delete it.");
  }
}
