import { comparableFields } from "../../kube/changes.ts";
import { DiagnosticsError, KubeError } from "../../kube/errors.ts";
import { isBuiltIn, kindDefinedBy, qualifiedKind, type KubeObject } from "../../kube/object.ts";
import { findUnremoved, shownFields } from "../../kube/ownership/removals.ts";
import { projectOntoDeclared } from "../../kube/projection.ts";
import type { Diagnostic } from "../../model/diagnostic.ts";
import { sameValue, valueAt } from "../../model/value.ts";
import { touchesFields } from "./diff.ts";
import { dryRunApply } from "./dry-run-apply.ts";
import { explainObjectError, findImmutableFields, limitDiagnostics, MISSING_OBJECT } from "./errors.ts";
import type { DeclaredObject } from "./locate.ts";
import type { ObjectOperation, ValidatedOperation } from "./operation.ts";
import { FIELD_MANAGER } from "./server-side-apply.ts";
import type { ConnectedStage } from "./stage.ts";

/** What the plan itself creates or changes, which a dry run cannot see. */
interface IncomingObjects {
  namespaces: Set<string>;
  /** The kinds whose CRDs this stage declares and, of those, the ones whose CRDs it changes. */
  defined: Set<string | undefined>;
  redefined: Set<string | undefined>;
  names: Set<string>;
  /** An earlier stage has changes that are not applied yet. */
  earlier: boolean;
}

/**
 * Sends each operation as a server-side dry run. This finds what the server would reject and which fields other
 * managers own, and drops the attributes that would not change. It never adds to a change.
 */
export async function validateByDryRun(
  stage: ConnectedStage,
  operations: ObjectOperation[],
  all: DeclaredObject[],
  earlier: boolean,
): Promise<ValidatedOperation[]> {
  const created = operations.filter(({ change }) => change.action === "create").map(({ ref }) => ref);
  const incoming: IncomingObjects = {
    namespaces: new Set(created.filter((ref) => qualifiedKind(ref) === "Namespace").map(({ name }) => name)),
    defined: new Set(all.map(({ object }) => kindDefinedBy(object))),
    redefined: new Set(operations.map(({ declared }) => declared && kindDefinedBy(declared.object))),
    names: new Set(created.map(({ name }) => name)),
    earlier,
  };
  const diagnostics: Diagnostic[] = [];
  const checked = await Promise.all(
    operations.map(async (operation) => {
      try {
        return operation.declared ? await dryRunOperation(stage, operation, operation.declared, incoming) : operation;
      } catch (error) {
        diagnostics.push(...explainObjectError(error, operation));
        return operation;
      }
    }),
  );
  if (diagnostics.length > 0) throw new DiagnosticsError(limitDiagnostics(diagnostics));
  return checked;
}

async function dryRunOperation(
  stage: ConnectedStage,
  operation: ObjectOperation,
  declared: DeclaredObject,
  incoming: IncomingObjects,
): Promise<ValidatedOperation> {
  const { resource, ref } = declared;
  const skip = (why: string) => ({
    ...operation,
    notValidatedBecause: why,
    force: operation.change.action === "update",
  });
  if (incoming.namespaces.has(ref.namespace ?? "")) return skip("the namespace is created by this change");
  if (!resource) {
    if (incoming.defined.has(qualifiedKind(ref))) return skip("its CRD is applied by this change");
    if (incoming.earlier && !isBuiltIn(ref))
      return skip("the cluster lacks the kind, which an earlier stage must create");
    throw unknownKindError(stage, declared);
  }

  try {
    const { served, conflicts } = await dryRunApply(stage.client, resource, declared, operation);
    const putBack = findUnremoved(served, operation.ownership?.removals ?? [], FIELD_MANAGER);
    const force = conflicts.length > 0;
    return { ...dropNoOpAttributes(stage, operation, declared, served), conflicts, force, putBack };
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    const immutable = findImmutableFields(error);
    if (operation.change.action === "replace" && immutable.length > 0) {
      const attributes = operation.change.attributes.map((one) => ({ ...one, forces: touchesFields(one, immutable) }));
      return { ...operation, change: { ...operation.change, attributes } };
    }
    const why = reasonToSkipValidation(error, declared, incoming, stage);
    if (why === undefined) throw error;
    return skip(why);
  }
}

function reasonToSkipValidation(
  error: KubeError,
  { ref }: DeclaredObject,
  incoming: IncomingObjects,
  { context }: ConnectedStage,
): string | undefined {
  const { message, status } = error;
  if (error.forbidden) return context.phase === "plan" ? "the plan was made with read-only rights" : undefined;
  if (/failed calling webhook/.test(message)) return undefined;
  const missing = MISSING_OBJECT.exec(message)?.slice(1).find(Boolean);
  if (missing !== undefined) {
    if (incoming.names.has(missing)) return "it needs an object that this change creates";
    if (incoming.earlier) return `the cluster lacks "${missing}", which an earlier stage must create`;
  }
  const bySchema = status === 422 || /failed to create typed patch|strict decoding error/.test(message);
  if (!bySchema || findImmutableFields(error).length > 0 || /denied/.test(message)) return undefined;
  if (incoming.redefined.has(qualifiedKind(ref))) return "this change updates its CRD";
  const unknownField = /field not declared in schema|unknown field/.test(message);
  const elsewhere = incoming.earlier && !isBuiltIn(ref) && !incoming.defined.has(qualifiedKind(ref));
  return elsewhere && unknownField ? `an earlier stage must update its CRD (${message})` : undefined;
}

/** Drops the attributes that the apply would leave as they are. */
function dropNoOpAttributes(
  { context }: ConnectedStage,
  operation: ObjectOperation,
  { object }: DeclaredObject,
  served: KubeObject,
): ObjectOperation {
  if (operation.change.action !== "update" || !operation.live) return operation;
  const after = comparableFields(
    object,
    projectOntoDeclared(served, object, shownFields(operation.ownership?.removals ?? []), operation.live),
    context.secrets,
  );
  const attributes = operation.change.attributes.filter(({ path, before }) => !sameValue(before, valueAt(after, path)));
  return { ...operation, change: { ...operation.change, attributes } };
}

function unknownKindError({ context: { cluster, stage } }: ConnectedStage, { ref }: DeclaredObject): DiagnosticsError {
  // An operator that an earlier stage has just installed may still be adding its definitions.
  const mayCome = !isBuiltIn(ref) && cluster.stages.findIndex(({ name }) => name === stage.name) > 0;
  return new DiagnosticsError([
    {
      summary: `The cluster does not serve the kind ${ref.kind} in ${ref.apiVersion}.`,
      fix: "Check `kind` and `apiVersion`, or add the CustomResourceDefinition to this stage or an earlier one.",
      class: mayCome ? "transient" : "permanent",
    },
  ]);
}
