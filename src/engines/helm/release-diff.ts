import { comparableFields } from "../../kube/changes.ts";
import { isJsonMap, type JsonMap } from "../../kube/json.ts";
import { attributesBetween, type Change } from "../../model/change.ts";
import type { Secrets } from "../../model/secrets.ts";
import { ABSENT, mapOf, valueOf, type Value } from "../../model/value.ts";
import { differsInKnownFields } from "./compare.ts";
import { CHART_LABEL, type ReleaseHistory, type ReleaseRevision } from "./history.ts";
import type { ObjectDiff } from "./object-diff.ts";
import type { ReleaseInputs, RenderPair } from "./render.ts";
import { hookEventsOf, type RenderedObject } from "./rendered-objects.ts";
import type { HelmStage } from "./stage.ts";
import { redactReleaseValues, secretLabelFor } from "./values.ts";
import { compareRenders } from "./volatile.ts";

export function releaseTarget({ settings }: HelmStage): Pick<Change, "address" | "type"> {
  return { address: `release/${settings.namespace}/${settings.release}`, type: "helm-release" };
}

/** The release's own change: its chart, values and hooks. Every plan that runs Helm has it. */
export function diffRelease(
  inputs: ReleaseInputs,
  renders: RenderPair,
  { base, last }: ReleaseHistory,
): Required<Omit<ObjectDiff, "drift">> {
  const { helm, chart, values } = inputs;
  const { secrets } = helm.context;
  const config = renders.config ?? values.merged;
  const stillSecret = (path: string[]) => secretLabelFor(path) in (base?.labels ?? {});
  const after = releaseFields(
    chart,
    redactReleaseValues(
      config,
      (path) => values.secretLabels.includes(secretLabelFor(path)) || stillSecret(path),
      secrets,
    ),
    compareRenders(renders.desired.hooks, renders.second.hooks, secrets),
  );
  const before = base ? deployedFields(base, values.secretLabels, config, secrets) : ABSENT;
  const attributes = attributesBetween(before, after).filter((one) => base ?? !isEmptyMap(one.after));
  const failed = last?.status !== "deployed";
  // A change with no attributes must not keep a stage from converging when all its other changes are `volatile`.
  const onlyRunsHelm = attributes.length === 0 && !failed;
  return {
    change: {
      ...releaseTarget(helm),
      action: base ? "update" : "create",
      attributes,
      ...(onlyRunsHelm && { volatile: "own" }),
    },
    forcesUpgrade: failed || differsInKnownFields(before, after),
  };
}

function isEmptyMap(value: Value): boolean {
  return value.kind === "map" && Object.keys(value.entries).length === 0;
}

function deployedFields(
  { json, labels, rendering }: ReleaseRevision,
  secretLabels: string[],
  config: JsonMap,
  secrets: Secrets,
): Value {
  const has = (path: string[]) =>
    path.reduce<unknown>((data, key) => (isJsonMap(data) ? data[key] : undefined), config);
  // In a release that Slipway did not install, any value that the spec does not set may have been a secret.
  const isSecretPath = (path: string[]) =>
    secretLabelFor(path) in labels ||
    secretLabels.includes(secretLabelFor(path)) ||
    (!(CHART_LABEL in labels) && has(path) === undefined);
  const hooks = rendering.hooks.map(({ templateKey, object }) => ({
    templateKey,
    fields: comparableFields(object, object, secrets),
  }));
  return releaseFields(
    json.chart?.metadata ?? {},
    redactReleaseValues(json.config ?? {}, isSecretPath, secrets),
    hooks,
  );
}

function releaseFields(
  chart: { name?: string; version?: string },
  values: Value,
  hooks: { templateKey: string; fields: Value }[],
): Value {
  return mapOf([
    ["chart", valueOf(chart.name)],
    ["version", valueOf(chart.version)],
    ["values", values],
    ["hooks", mapOf(hooks.map(({ templateKey, fields }) => [templateKey, fields]))],
  ]);
}

/** The hooks that an operation runs. */
export function listHooksRunBy(hooks: RenderedObject[], operation: "install" | "upgrade" | "delete"): string[] {
  return hooks.flatMap(({ object, templateKey }) => {
    const events = hookEventsOf(object).filter((event) => event.endsWith(`-${operation}`));
    return events.length > 0 ? [`${templateKey} (${events.join(", ")})`] : [];
  });
}
