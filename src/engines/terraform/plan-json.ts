import { withoutKeys } from "../../model/address.ts";
import type { Attribute, Change } from "../../model/change.ts";
import type { Output } from "../../model/output.ts";
import type { PlannedStage } from "../../model/plan.ts";
import { Problem } from "../../model/problem.ts";
import type { Secrets } from "../../model/secrets.ts";
import { readChanges, readInvocations, type ChangeReader, type ChangeWithSource } from "./plan-changes.ts";
import { readDrift } from "./plan-drift.ts";
import {
  listStateResources,
  parsePlanJson,
  type ConfigModuleJson,
  type PlanJson,
  type ResourceChangeJson,
} from "./plan-format.ts";
import { deadStateOf, isManagedResource, listManagedObjects, type ManagedObject } from "./plan-objects.ts";
import { createPathNormalizer, hasAnyMark, readValue, type ValueReader } from "./plan-values.ts";
import { readKubernetesVersions, type NamedRoles } from "./plan-versions.ts";
import { registerPlanSecrets } from "./register-secrets.ts";
import { readDependencies } from "./targets.ts";

export interface PlanJsonOptions {
  secrets: Secrets;
  /** What to call the plan in an error. */
  name: string;
  /** Absolute paths: the checkout, the folder in it where the engine ran, and its `TF_DATA_DIR`. */
  root?: string;
  dir?: string;
  dataDir?: string;
  roles?: NamedRoles;
  /** When false, a dead object is only noted, and does not count as gone. */
  recreateGone?: boolean;
  /** The plan is refresh-only, and was made for its moves, which such a plan lists as drift. */
  movesOnly?: boolean;
}

export interface PlanDetails {
  planned: PlannedStage;
  resourceChanges: ChangeWithSource[];
  version?: string;
  dependencies: PlannedStage["dependencies"];
  /** Addresses of objects that count as gone, but that the plan would leave in place. */
  deadAddresses: string[];
}

/** Any `terraform show -json` plan, in the form that all engines share. */
export function readPlanJson(text: string, source: PlanJsonOptions): PlannedStage {
  return readPlanDetails(text, source).planned;
}

/** The same, with what only the engine needs. */
export function readPlanDetails(text: string, source: PlanJsonOptions): PlanDetails {
  const { secrets, name, root, dir, dataDir, roles = {}, recreateGone = true } = source;
  const plan = parsePlanJson(text, name);
  registerPlanSecrets(plan, secrets);
  if (plan.errored) {
    throw new Problem({
      what: `${name} is of a plan that failed (it is marked "errored"), so its changes are incomplete.`,
      fix: "Fix the error that the plan printed, and plan again.",
    });
  }
  const managed = listStateResources(plan.prior_state?.values).filter(isManagedResource);
  const reader: ChangeReader = {
    secrets,
    root,
    dir,
    normalizePaths: createPathNormalizer({ ".terraform": dataDir, "<checkout>": root }),
    tainted: new Set(managed.filter((item) => item.tainted && !item.deposed_key).map((item) => item.address)),
  };
  const resourceChanges = readChanges(
    source.movesOnly ? readMovesFromDrift(plan) : (plan.resource_changes ?? []),
    reader,
  );
  const changes = resourceChanges
    .map(({ change }) => change)
    .concat(readInvocations(plan.action_invocations ?? [], reader));
  const objects = listManagedObjects(plan);
  const dead = objects.filter((object) => !object.skipped && deadStateOf(object));
  const gone = recreateGone ? dead : [];
  const planned: PlannedStage = {
    kind: "planned",
    changes,
    drift: readDrift(plan, changes, gone, reader),
    outputs: readOutputChanges(plan, reader),
    outputValues: readOutputValues(plan),
    hooks: listProvisioners(plan, changes),
    notes: [...buildNotes(plan, resourceChanges), ...dead.map((object) => describeDeadObject(object, recreateGone))],
    pins: {},
    addresses: objects.map(({ address }) => address),
    versions: readKubernetesVersions(objects, roles, reader),
    blank: isBlank(plan, managed.length),
  };
  const leftInPlace = gone.filter(({ change }) => change.actions.every((one) => one === "no-op" || one === "update"));
  return {
    planned,
    resourceChanges,
    version: plan.terraform_version,
    dependencies: readDependencies(plan),
    deadAddresses: leftInPlace.map(({ address }) => address),
  };
}

function readMovesFromDrift({ resource_drift = [] }: PlanJson): ResourceChangeJson[] {
  return resource_drift.map((entry) => {
    const before = entry.change.after ?? entry.change.before;
    return { ...entry, change: { ...entry.change, actions: ["no-op"], before } };
  });
}

function describeDeadObject(object: ManagedObject, isGone: boolean): string {
  const so = isGone ? "so it counts as gone" : "and is left so, because recreateGone is false";
  return `${object.address} reads back in the state ${deadStateOf(object)}, ${so}.`;
}

/** The prior state is the refreshed one: it lacks what has vanished, and has what is only now imported. */
function isBlank(plan: PlanJson, inPriorState: number): boolean {
  const entries = [...(plan.resource_changes ?? []), ...(plan.resource_drift ?? [])];
  return inPriorState === 0 && !entries.some(({ mode, change }) => mode !== "data" && change.before);
}

function readOutputChanges(plan: PlanJson, reader: ValueReader): Attribute[] {
  return Object.entries(plan.output_changes ?? {}).flatMap(([name, change]) => {
    if (change.actions.join() === "no-op") return [];
    const declared = [plan.planned_values, plan.prior_state?.values].map(
      (values) => values?.outputs?.[name]?.sensitive,
    );
    const sensitive = [change.before_sensitive, change.after_sensitive, ...declared];
    const before = readValue({ data: change.before, sensitive }, reader);
    const after = readValue({ data: change.after, unknown: change.after_unknown, sensitive }, reader);
    return before.kind === "absent" && after.kind === "absent" ? [] : [{ path: [name], before, after, forces: false }];
  });
}

/** A null is no output, because the state leaves it out. As in `readOutputs`, a huge integer is given as its digits. */
function readOutputValues({ planned_values: planned, output_changes: changes }: PlanJson): Record<string, Output> {
  const digits = (_key: string, item: unknown) => (typeof item === "bigint" ? String(item) : item);
  const known = Object.entries(planned?.outputs ?? {}).flatMap(([name, output]): [string, Output][] => {
    const { value = null, type, sensitive = false } = output ?? {};
    if (value === null || hasAnyMark(changes?.[name]?.after_unknown)) return [];
    return [[name, { value: JSON.parse(JSON.stringify(value, digits)), type, sensitive }]];
  });
  return Object.fromEntries(known);
}

/** The plan does not say whether a provisioner runs at creation or at destruction, so both count. */
function listProvisioners(plan: PlanJson, changes: Change[]): string[] {
  const touched = new Set(
    changes
      .filter(({ action }) => action === "create" || action === "replace" || action === "delete")
      .map(({ address }) => withoutKeys(address)),
  );
  const within = (module: ConfigModuleJson | undefined, prefix: string): string[] => [
    ...(module?.resources ?? [])
      .filter(({ address }) => touched.has(prefix + address))
      .flatMap(({ address, provisioners = [] }) => provisioners.map(({ type }) => `${prefix}${address}: ${type}`)),
    ...Object.entries(module?.module_calls ?? {}).flatMap(([name, call]) =>
      within(call.module, `${prefix}module.${name}.`),
    ),
  ];
  return [...new Set(within(plan.configuration?.root_module, ""))];
}

function buildNotes(plan: PlanJson, resourceChanges: ChangeWithSource[]): string[] {
  const notes = resourceChanges.flatMap(({ change, source }) => {
    const { actions } = source.change;
    if (change.action === "unrecognised") return `${change.address} has the unknown action "${actions.join(", ")}".`;
    const kept = change.action === "replace" && actions.includes("forget");
    return kept ? `The old ${change.address} is forgotten, not destroyed.` : [];
  });
  if (plan.deferred_changes?.length) {
    notes.push(`The engine put off ${plan.deferred_changes.length} more change(s) until a later plan.`);
  }
  if (plan.format_version === "0.1") notes.push("This plan's format is too old to mark every sensitive value.");
  return notes;
}
