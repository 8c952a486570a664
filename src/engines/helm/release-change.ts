import { fieldsOf } from "../../kube/changes.ts";
import { isJson, type Json } from "../../kube/object.ts";
import { attributesBetween, type Change } from "../../model/change.ts";
import type { Secrets } from "../../model/secrets.ts";
import { ABSENT, mapOf, valueOf, type Value } from "../../model/value.ts";
import type { Site } from "./cli.ts";
import { differs } from "./compare.ts";
import { steadied, type Need } from "./objects.ts";
import { eventsOf, type Piece } from "./pieces.ts";
import { CHART_LABEL, type History, type Revision } from "./release.ts";
import type { Inputs, Renders } from "./render.ts";
import { markOf, shownValues } from "./values.ts";

export function releaseTarget({ settings }: Site): Pick<Change, "address" | "type"> {
  return { address: `release/${settings.namespace}/${settings.release}`, type: "helm-release" };
}

/** The release's own change: its chart, values and hooks. Every plan that runs Helm has it. */
export function releaseNeed(inputs: Inputs, renders: Renders, { base, last }: History): Required<Omit<Need, "drift">> {
  const { helm, chart, values } = inputs;
  const { secrets } = helm.context;
  const config = renders.config ?? values.merged;
  const stillSecret = (path: string[]) => markOf(path) in (base?.labels ?? {});
  const after = releaseFields(
    chart,
    shownValues(config, (path) => values.marks.includes(markOf(path)) || stillSecret(path), secrets),
    steadied(renders.wanted.hooks, renders.again.hooks, secrets),
  );
  const before = base ? deployedFields(base, values.marks, config, secrets) : ABSENT;
  const attributes = attributesBetween(before, after).filter((one) => base ?? !isEmptyMap(one.after));
  const failed = last?.status !== "deployed";
  // With nothing of its own to it, it must not keep a stage from converging whose other changes are all `volatile`.
  const idle = attributes.length === 0 && !failed;
  return {
    change: {
      ...releaseTarget(helm),
      action: base ? "update" : "create",
      attributes,
      ...(idle && { volatile: "own" }),
    },
    pressing: failed || differs(before, after),
  };
}

function isEmptyMap(value: Value): boolean {
  return value.kind === "map" && Object.keys(value.entries).length === 0;
}

function deployedFields({ json, labels, rendering }: Revision, marks: string[], config: Json, secrets: Secrets): Value {
  const has = (path: string[]) => path.reduce<unknown>((data, key) => (isJson(data) ? data[key] : undefined), config);
  // In a release that somebody else made, any value that the spec no longer sets may have been a secret.
  const hides = (path: string[]) =>
    markOf(path) in labels || marks.includes(markOf(path)) || (!(CHART_LABEL in labels) && has(path) === undefined);
  const hooks = rendering.hooks.map(({ slot, object }) => ({ slot, fields: fieldsOf(object, object, secrets) }));
  return releaseFields(json.chart?.metadata ?? {}, shownValues(json.config ?? {}, hides, secrets), hooks);
}

function releaseFields(
  chart: { name?: string; version?: string },
  values: Value,
  hooks: { slot: string; fields: Value }[],
): Value {
  return mapOf([
    ["chart", valueOf(chart.name)],
    ["version", valueOf(chart.version)],
    ["values", values],
    ["hooks", mapOf(hooks.map(({ slot, fields }) => [slot, fields]))],
  ]);
}

/** The hooks that an operation runs. */
export function hooksOf(hooks: Piece[], operation: "install" | "upgrade" | "delete"): string[] {
  return hooks.flatMap(({ object, slot }) => {
    const events = eventsOf(object).filter((event) => event.endsWith(`-${operation}`));
    return events.length > 0 ? [`${slot} (${events.join(", ")})`] : [];
  });
}
