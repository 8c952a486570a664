import { attributesBetween, type Change } from "../../src/model/change.ts";
import { ABSENT, mapOf, UNKNOWN, valueOf } from "../../src/model/value.ts";
import type { Files } from "./git.ts";

/** A new `zone` forces a replacement. */
export const SETTINGS = ["size", "label", "zone"] as const;
export type Settings = Record<(typeof SETTINGS)[number], string>;
/** Destroying a `core` is protected. */
export const OBJECTS = ["x", "y", "core"];
/** Types by name. Those of a cluster and its node groups are applied in phases. */
export const PLAIN = { x: "thing", y: "thing", core: "aws_s3_bucket" };
export const PHASED = { x: "aws_eks_node_group", y: "aws_eks_node_group", core: "aws_eks_cluster" };

export interface LiveObject extends Settings {
  id: string;
  tainted?: boolean;
}

/** One object's change in the simulation's own terms, which is all that the oracle reads. */
export interface ObjectChange {
  /** As `CLUSTER/STAGE/NAME`. */
  key: string;
  action: "create" | "update" | "replace" | "delete";
  before?: LiveObject;
  after?: Settings;
  /** Nothing but `--replace` calls for it. */
  requested?: boolean;
  /** A script's one change: what its apply would do, and what its plan prints of that. */
  script?: { parts: ObjectChange[]; lines: string[] };
}

/** The lines do not name their objects, so two of them may read the same. */
export function toScriptChange(stage: string, parts: ObjectChange[], destroy: boolean): ObjectChange {
  const lines = parts.map(({ action }) => `${action} Node`);
  return { key: `${stage}/script`, action: destroy ? "delete" : "update", script: { parts, lines } };
}

/** Each setting has a file of its own, so that two pull requests can change one object. `size` declares it. */
export function fileOf(key: string, setting: string): string {
  return `${key}_${setting}.tf`;
}

export function textOf(value: number): string {
  return `# ${value}\n`;
}

/** A stage's one output, where another stage reads it. */
export function outputIn(files: Files, stage: string): string {
  return wantedIn(files, `${stage}/x`)?.size ?? "0";
}

function wantedIn(files: Files, key: string, overrides?: Partial<Settings>): Settings | undefined {
  const [size, label = "0", zone = "0"] = SETTINGS.map((setting) => files[fileOf(key, setting)]?.slice(2, -1));
  return size === undefined ? undefined : { size, label, zone, ...overrides };
}

export function differing({ before, after }: Pick<ObjectChange, "before" | "after">) {
  return SETTINGS.filter((setting) => before?.[setting] !== after?.[setting]);
}

/** What runs, which is also the engine's state. */
export class Cloud {
  readonly objects = new Map<string, LiveObject>();
  /** Stages whose state was ever written. */
  readonly written = new Set<string>();
  /** Stages whose backend is still locked by an engine that was killed. */
  readonly lockedStates = new Set<string>();
  /** The stored output of each stage that has one. */
  readonly outputs = new Map<string, string>();
  private created = 0;

  constructor(private readonly types: Record<string, string>) {}

  addressOf(key: string): string {
    const name = key.slice(key.lastIndexOf("/") + 1);
    return name === "script" ? name : `${this.types[name]}.${name}`;
  }

  create(key: string, settings: Settings, tainted = false): void {
    this.objects.set(key, { ...settings, id: `i${++this.created}`, ...(tainted && { tainted }) });
    this.written.add(key.slice(0, key.lastIndexOf("/")));
  }

  /** What would make a stage, given as `CLUSTER/STAGE`, match the files. `vars` are settings of its `y`. */
  plan(stage: string, files: Files, replace: string[] = [], vars?: Partial<Settings>): ObjectChange[] {
    return OBJECTS.flatMap((name): ObjectChange[] => {
      const key = `${stage}/${name}`;
      const [before, after] = [this.objects.get(key), wantedIn(files, key, name === "y" ? vars : undefined)];
      if (!before || !after)
        return before || after ? [{ key, action: after ? "create" : "delete", before, after }] : [];
      if (before.tainted || before.zone !== after.zone) return [{ key, action: "replace", before, after }];
      if (replace.includes(this.addressOf(key))) return [{ key, action: "replace", before, after, requested: true }];
      return differing({ before, after }).length > 0 ? [{ key, action: "update", before, after }] : [];
    });
  }
}

export function toEngineChange(address: string, { action, before, after, requested, script }: ObjectChange): Change {
  if (script) {
    const output = { path: ["output"], before: ABSENT, after: valueOf(script.lines), forces: false };
    return { address, type: address, action, attributes: [output] };
  }
  const valueFor = (settings: Settings, id?: string) =>
    mapOf([...SETTINGS.map((name) => [name, valueOf(settings[name])]), ["id", id ? valueOf(id) : UNKNOWN]]);
  const from = before ? valueFor(before, before.id) : ABSENT;
  const to = after && valueFor(after, action === "update" ? before?.id : undefined);
  const options = { keepUnchanged: action !== "update", forcing: action === "replace" ? [["zone"]] : [] };
  return {
    address,
    type: address.split(".")[0],
    action,
    ...(before && { object: before.id }),
    ...(before?.tainted && action === "replace" && { remnant: "tainted" }),
    ...(requested && { cause: "request" }),
    attributes: to ? attributesBetween(from, to, options) : [],
  };
}

export function describe({ key, action, before, after, script }: ObjectChange): string {
  if (script) return `run ${key} [${script.parts.map(describe).join("; ")}]`;
  const settings = differing({ before, after }).map(
    (name) => `${name} ${before?.[name] ?? "–"}→${after?.[name] ?? "–"}`,
  );
  const object = before ? ` (${before.id}${before.tainted ? ", tainted" : ""})` : "";
  return `${action} ${key}${object}${action === "delete" ? "" : ` ${settings.join(", ")}`}`;
}
