import { gunzipSync, gzipSync } from "node:zlib";
import type { KubeClient } from "../../kube/client.ts";
import { DiagnosticsError, permanentError } from "../../kube/errors.ts";
import { textAt, type JsonMap } from "../../kube/json.ts";
import { listObjects } from "../../kube/live.ts";
import type { KubeObject } from "../../kube/object.ts";
import type { AttemptContext } from "../../model/engine.ts";
import { joinManifests, parseRenderedChart, type ReleaseManifests, type RenderedChart } from "./rendered-objects.ts";
import type { HelmStage } from "./stage.ts";
import { registerSecretValues } from "./values.ts";

/** The label that holds the digest of the chart that Slipway applied. */
export const CHART_LABEL = "slipway/chart";

/** A release as Helm stores and prints it. */
export interface ReleaseJson extends ReleaseManifests {
  info: { status: string; description?: string };
  chart?: { metadata?: { name?: string; version?: string } };
  config?: JsonMap;
  apply_method?: string;
}

export interface ReleaseRevision {
  number: number;
  status: string;
  json: ReleaseJson;
  labels: Record<string, string>;
  rendering: RenderedChart;
  /** The Secret or ConfigMap in which Helm stores it. */
  record: KubeObject;
}

export interface ReleaseHistory {
  /** The newest revision. Undefined when there is no release, or it was uninstalled. */
  last?: ReleaseRevision;
  /** The revision that an upgrade starts from. Undefined until an install has succeeded. */
  base?: ReleaseRevision;
  /** Changes whenever anybody runs Helm on the release. */
  historyVersion: string;
}

type ReleaseStorage = "secrets" | "configmaps";

/**
 * Reads Helm's storage directly, since its commands print neither labels nor several revisions at once. Registers for
 * redaction each value whose secret label is on the revision or in `secretLabels`.
 */
export async function fetchReleaseHistory(
  stage: HelmStage,
  client: KubeClient,
  attempt: AttemptContext,
  secretLabels: string[] = [],
): Promise<ReleaseHistory> {
  const { secrets } = stage.context;
  const storage = chooseStorage(stage, attempt);
  const numberOf = (record: KubeObject) => Number(record.metadata.labels?.version);
  const statusOf = (record: KubeObject | undefined) => record?.metadata.labels?.status;
  const all = await listObjects(client, storagePath(stage, storage), `owner=helm,name=${stage.settings.release}`);
  all.sort((a, b) => numberOf(a) - numberOf(b));
  const historyVersion = `${all.at(-1)?.metadata.name} ${statusOf(all.at(-1))}`;
  const sinceUninstall = all.slice(all.findLastIndex((record) => statusOf(record) === "uninstalled") + 1);

  const toRevision = (record: KubeObject): ReleaseRevision => {
    const json = decodeRelease(record, storage);
    const labels = record.metadata.labels ?? {};
    registerSecretValues(json.config ?? {}, (label) => label in labels || secretLabels.includes(label), secrets);
    const rendering = parseRenderedChart(joinManifests(json), secrets);
    return { number: numberOf(record), status: json.info.status, json, labels, rendering, record };
  };
  const latest = sinceUninstall.at(-1);
  if (!latest) return { historyVersion };
  const last = toRevision(latest);
  const deployed = sinceUninstall.findLast((record) => statusOf(record) === "deployed");
  if (deployed) return { last, base: deployed === latest ? last : toRevision(deployed), historyVersion };
  return {
    last,
    base: sinceUninstall.some((record) => statusOf(record) === "superseded") ? last : undefined,
    historyVersion,
  };
}

export function isReleaseStuck({ status }: ReleaseRevision): boolean {
  return status.startsWith("pending-") || status === "uninstalling";
}

export function describeStuckRelease({ settings }: HelmStage, { status, number }: ReleaseRevision): string {
  return `The release ${settings.release} is ${status} at revision ${number}: another Helm command is running on it, or was killed.`;
}

export function stuckReleaseError(stage: HelmStage, revision: ReleaseRevision): DiagnosticsError {
  const fix = "Make sure that no Helm command is running on it, then unlock the cluster.";
  return new DiagnosticsError([{ summary: describeStuckRelease(stage, revision), class: "needs-person", fix }]);
}

/** Marks the revision as failed, as Helm would have. A rollback would change objects in ways that nobody approved. */
export async function markRevisionFailed(
  stage: HelmStage,
  client: KubeClient,
  attempt: AttemptContext,
  { record, json }: ReleaseRevision,
): Promise<void> {
  const storage = chooseStorage(stage, attempt);
  const info = { ...json.info, status: "failed", description: `Left ${json.info.status}, and unlocked by Slipway` };
  const packed = gzipSync(JSON.stringify({ ...json, info })).toString("base64");
  await client.call("PATCH", `${storagePath(stage, storage)}/${record.metadata.name}`, {
    type: "application/merge-patch+json",
    mutates: true,
    body: {
      metadata: { resourceVersion: record.metadata.resourceVersion, labels: { status: "failed" } },
      data: { release: storage === "secrets" ? Buffer.from(packed).toString("base64") : packed },
    },
  });
}

function chooseStorage({ shell }: HelmStage, { env }: AttemptContext): ReleaseStorage {
  const driver = env.HELM_DRIVER ?? shell.env.HELM_DRIVER ?? "";
  if (/^(?:secrets?)?$/.test(driver)) return "secrets";
  if (/^configmaps?$/.test(driver)) return "configmaps";
  throw permanentError(
    `HELM_DRIVER is ${driver}, which Slipway cannot read.`,
    "Keep releases in Secrets or ConfigMaps.",
  );
}

function storagePath({ settings }: HelmStage, storage: ReleaseStorage): string {
  return `/api/v1/namespaces/${settings.namespace}/${storage}`;
}

function decodeRelease(record: KubeObject, storage: ReleaseStorage): ReleaseJson {
  const text = textAt(record, "data.release") ?? "";
  const bytes = Buffer.from(storage === "secrets" ? Buffer.from(text, "base64").toString() : text, "base64");
  try {
    return JSON.parse((bytes[0] === 0x1f ? gunzipSync(bytes) : bytes).toString()) as ReleaseJson;
  } catch {
    throw permanentError(
      `Helm's record ${record.metadata.name} cannot be read.`,
      "Restore it from a backup, or delete it.",
    );
  }
}
