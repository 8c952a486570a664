import type { JsonMap } from "../json.ts";
import { isBuiltIn, type KubeObject, type ManagedFields } from "../object.ts";
import { clashesWithDeclared } from "./clashes.ts";
import { fieldsAt, isEmptySet, nestFields, unionOfFields, withoutFields, type FieldSet } from "./field-set.ts";
import { fieldsBelow, findFieldIn, isOutsideManifest, keysTo, rootField, type LiveField } from "./live-field.ts";
import { keepsItsFields } from "./managers.ts";

/** Maps that anybody adds entries to. */
const OPEN_MAPS = /^(?:labels|annotations|data|binaryData)$/;
const NAME_LABEL = "kubernetes.io/metadata.name";

/** A live field that is not declared any more, and the other managers that hold it or a part of it. */
export interface DroppedField {
  field: LiveField;
  holders: string[];
}

export interface FieldRemoval extends DroppedField {
  /** What the plan shows of it, from the object's root: all but the defaults. */
  shown: FieldSet;
  /** The server would refuse it beside what is declared now. */
  clashes: boolean;
}

export interface FieldChanges {
  removals: FieldRemoval[];
  /** These stay with their holders. */
  left: DroppedField[];
  /** The manifest declares a live field that it did not declare before. */
  claims: boolean;
}

export interface OwnershipFacts {
  /** The field manager that applies the manifest. */
  manager: string;
  /** What earlier manifests declared. */
  former: FieldSet;
  /** The autoscaler that sets the object's replicas, or is about to. */
  autoscaler?: string;
}

/** What has to leave a live object for it to match its manifest, whoever holds it now. */
export function findFieldChanges(live: KubeObject, declared: JsonMap, facts: OwnershipFacts): FieldChanges {
  const changes: FieldChanges = { removals: [], left: [], claims: false };
  const builtIn = isBuiltIn(live);

  const visit = (parent: LiveField, former: FieldSet | undefined): void => {
    const children = fieldsBelow(parent);
    if (!children && !former) changes.claims = true;
    for (const field of children ?? []) {
      const was = former?.[field.key];
      if (isOutsideManifest(field)) continue;
      if (field.declared !== undefined) visit(field, was);
      else {
        const clashes = (builtIn || field.step === "rollingUpdate") && clashesWithDeclared(field);
        if (was ?? clashes) drop(field, was, clashes);
      }
    }
  };

  const drop = (field: LiveField, was: FieldSet | undefined, clashes: boolean): void => {
    const keys = keysTo(field);
    const holding = entriesHolding(live, keys);
    const others = holding.filter(({ manager }) => manager !== facts.manager);
    const keepers = clashes ? [] : others.filter((entry) => isKeptBy(entry, field));
    if (!clashes && goesPieceByPiece(field, was, keepers.length > 0)) return visit(field, was);
    if (keepers.length > 0) changes.left.push({ field, holders: namesOf(keepers) });
    else if (facts.autoscaler && isReplicaCount(field)) changes.left.push({ field, holders: [facts.autoscaler] });
    else {
      const inner = unionOfFields(was, ...holding.map(({ fieldsV1 }) => fieldsAt(fieldsV1, keys)));
      changes.removals.push({ field, holders: namesOf(others), shown: nestFields(keys, inner), clashes });
    }
  };

  visit(rootField(live, declared), facts.former);
  return changes;
}

function entriesHolding(live: KubeObject, keys: string[]): ManagedFields[] {
  return (live.metadata.managedFields ?? []).filter(({ fieldsV1 }) => fieldsAt(fieldsV1, keys));
}

function namesOf(entries: ManagedFields[]): string[] {
  return [...new Set(entries.map(({ manager = "" }) => manager))];
}

/** An item goes with all that is in it, unless a controller holds the item itself. So does a webhook with its CA. */
function isKeptBy(entry: ManagedFields, field: LiveField): boolean {
  if (field.step === "caBundle") return !entry.manager?.startsWith("kubectl");
  if (!keepsItsFields(entry)) return false;
  const held = fieldsAt(entry.fieldsV1, keysTo(field)) ?? {};
  if (isEmptySet(held)) return true;
  if (typeof field.step === "number") return "." in held;
  return !isEmptySet(withoutFields(held, [["f:webhook", "f:clientConfig", "f:caBundle"]]));
}

/** A list or a map of labels loses only what was declared in it. Half a probe would be invalid, so that goes whole. */
function goesPieceByPiece(field: LiveField, was: FieldSet | undefined, isShared: boolean): boolean {
  const { step, live, parent } = field;
  if (typeof step === "number" || !fieldsBelow(field)?.length) return false;
  const isOpen = Array.isArray(live) || OPEN_MAPS.test(step) || step === "metadata" || !parent?.parent;
  return isOpen || isShared || Object.keys(was ?? {}).every((key) => key === ".");
}

export function isReplicaCount({ step, parent }: LiveField): boolean {
  return step === "replicas" && parent?.step === "spec" && !parent.parent?.parent;
}

export function shownFields(removals: FieldRemoval[]): FieldSet {
  return unionOfFields(...removals.map(({ shown }) => shown));
}

/**
 * The removals that `after` still has, as they are there. The server gives other fields their defaults, but adds no item
 * to a list and no entry to a map.
 */
export function findUnremoved(after: KubeObject, removals: DroppedField[], manager: string): DroppedField[] {
  return removals.flatMap(({ field: planned }) => {
    const { step, parent, key } = planned;
    const isEntry = typeof step === "number" || (OPEN_MAPS.test(String(parent?.step)) && step !== NAME_LABEL);
    // One of two items with the same key may go.
    const hasTwin = parent && fieldsBelow(parent)?.some((other) => other.key === key && other.declared !== undefined);
    const field = isEntry && !hasTwin ? findFieldIn(after, planned) : undefined;
    if (!field) return [];
    return [{ field, holders: namesOf(entriesHolding(after, keysTo(field))).filter((name) => name !== manager) }];
  });
}
