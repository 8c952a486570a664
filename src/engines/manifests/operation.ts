import type { KubeObject, ObjectRef } from "../../kube/object.ts";
import type { DroppedField } from "../../kube/ownership/removals.ts";
import type { Change } from "../../model/change.ts";
import type { DeclaredObject } from "./locate.ts";
import type { FieldOwnership } from "./ownership.ts";

/** A change, and what it takes to carry it out. */
export interface ObjectOperation {
  change: Change;
  key: string;
  ref: ObjectRef;
  /** Undefined when the object is deleted or forgotten. */
  declared?: DeclaredObject;
  live?: KubeObject;
  /** For a declared object that exists. */
  ownership?: FieldOwnership;
  /** Force conflicts: take over fields that other managers own. */
  force?: boolean;
  /** Why a dry run could not validate it. */
  notValidatedBecause?: string;
  /** Removals that were undone in the dry run. */
  putBack?: DroppedField[];
}

export interface FieldConflict {
  manager: string;
  /** As the server writes it: `.spec.containers[name="web"].image`. */
  field: string;
}

export interface ValidatedOperation extends ObjectOperation {
  conflicts?: FieldConflict[];
}

export interface AnnotatedOperation extends ValidatedOperation {
  /** Why it is dropped from the inventory without being deleted. */
  kept?: string;
  /** Another cluster's stage, which applies it too. */
  sharedWith?: string;
}
