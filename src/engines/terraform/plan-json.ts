import type { Attribute, Change } from "../../model/change.ts";
import type { PlannedStage } from "../../model/plan.ts";
import { Problem } from "../../model/problem.ts";
import type { Secrets } from "../../model/secrets.ts";
import { readChanges, readInvocations, type ChangeReader, type ReadChange } from "./plan-changes.ts";
import { driftOf } from "./plan-drift.ts";
import {
  parsePlan,
  resourcesIn,
  type ConfigModuleJson,
  type PlanJson,
  type ResourceChangeJson,
} from "./plan-format.ts";
import { isManaged, objectsIn, tombstoneOf, type ManagedObject } from "./plan-objects.ts";
import { learnFromPlan } from "./plan-secrets.ts";
import { portablePaths, readValue, type ValueReader } from "./plan-values.ts";
import { versionsOf, type NamedRoles } from "./plan-versions.ts";

export interface PlanSource {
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

export interface ReadPlan {
  planned: PlannedStage;
  read: ReadChange[];
  version?: string;
  /** Addresses of objects that count as gone, but that the plan would leave in place. */
  lingering: string[];
}

/** Any `terraform show -json` plan, in the form that all engines share. */
export function readPlanJson(text: string, source: PlanSource): PlannedStage {
  return readPlan(text, source).planned;
}

/** The same, with what only the engine needs. */
export function readPlan(text: string, source: PlanSource): ReadPlan {
  const { secrets, name, root, dir, dataDir, roles = {}, recreateGone = true } = source;
  const plan = parsePlan(text, name);
  learnFromPlan(plan, secrets);
  if (plan.errored) {
    throw new Problem({
      what: `${name} is of a plan that failed (it is marked "errored"), so its changes are incomplete.`,
      fix: "Fix the error that the plan printed, and plan again.",
    });
  }
  const managed = resourcesIn(plan.prior_state?.values).filter(isManaged);
  const reader: ChangeReader = {
    secrets,
    root,
    dir,
    portable: portablePaths({ ".terraform": dataDir, "<checkout>": root }),
    tainted: new Set(managed.filter((item) => item.tainted && !item.deposed_key).map((item) => item.address)),
  };
  const read = readChanges(source.movesOnly ? movesIn(plan) : (plan.resource_changes ?? []), reader);
  const changes = read.map(({ change }) => change).concat(readInvocations(plan.action_invocations ?? [], reader));
  const objects = objectsIn(plan);
  const dead = objects.filter((object) => !object.skipped && tombstoneOf(object));
  const gone = recreateGone ? dead : [];
  const planned: PlannedStage = {
    kind: "planned",
    changes,
    drift: driftOf(plan, changes, gone, reader),
    outputs: outputsOf(plan, reader),
    hooks: hooksOf(plan, changes),
    notes: [...notesOf(plan, read), ...dead.map((object) => deathNote(object, recreateGone))],
    pins: {},
    addresses: objects.map(({ address }) => address),
    versions: versionsOf(objects, roles, reader),
    blank: isBlank(plan, managed.length),
  };
  const lingering = gone.filter(({ change }) => change.actions.every((one) => one === "no-op" || one === "update"));
  return { planned, read, version: plan.terraform_version, lingering: lingering.map(({ address }) => address) };
}

function movesIn({ resource_drift = [] }: PlanJson): ResourceChangeJson[] {
  return resource_drift.map((entry) => {
    const before = entry.change.after ?? entry.change.before;
    return { ...entry, change: { ...entry.change, actions: ["no-op"], before } };
  });
}

function deathNote(object: ManagedObject, isGone: boolean): string {
  const so = isGone ? "so it counts as gone" : "and is left so, because recreateGone is false";
  return `${object.address} reads back in the state ${tombstoneOf(object)}, ${so}.`;
}

/** The prior state is the refreshed one: it lacks what has vanished, and has what is only now imported. */
function isBlank(plan: PlanJson, inPriorState: number): boolean {
  const entries = [...(plan.resource_changes ?? []), ...(plan.resource_drift ?? [])];
  return inPriorState === 0 && !entries.some(({ mode, change }) => mode !== "data" && change.before);
}

function outputsOf(plan: PlanJson, reader: ValueReader): Attribute[] {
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

/** The plan does not say whether a provisioner runs at creation or at destruction, so both count. */
function hooksOf(plan: PlanJson, changes: Change[]): string[] {
  const touched = new Set(
    changes
      .filter(({ action }) => action === "create" || action === "replace" || action === "delete")
      .map(({ address }) => address.replace(/\[(?:\d+|"(?:[^"\\]|\\.)*")\]/g, "")),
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

function notesOf(plan: PlanJson, read: ReadChange[]): string[] {
  const notes = read.flatMap(({ change, source }) => {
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
