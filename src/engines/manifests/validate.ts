import { fieldsOf } from "../../kube/changes.ts";
import { diagnosticsOf, Failure, KubeError } from "../../kube/failure.ts";
import { definedBy, isBuiltIn, typeOf, type KubeObject } from "../../kube/object.ts";
import { project } from "../../kube/projection.ts";
import type { Attribute } from "../../model/change.ts";
import type { Diagnostic } from "../../model/diagnostic.ts";
import { sameValue, valueAt } from "../../model/value.ts";
import type { Declared } from "./declared.ts";
import type { Visit } from "./site.ts";
import { MANAGER, sendApply, type Step } from "./step.ts";

const MAX_DIAGNOSTICS = 20;
const IMMUTABLE = /immutable|may not change|cannot change roleRef|updates to \w+ spec for fields other than/i;
export const MISSING = /"([^"]+)" not found|service account \S+\/(\S+):|no \w+Class with name (\S+) was found/;

export interface Conflict {
  manager: string;
  /** As the server writes it: `.spec.containers[name="web"].image`. */
  field: string;
}

export interface Checked extends Step {
  conflicts?: Conflict[];
}

/** What the change itself brings, and a dry run therefore cannot see. */
interface Incoming {
  namespaces: Set<string>;
  /** The types whose definitions this stage declares, and of those, the ones that it changes. */
  defined: Set<string | undefined>;
  redefined: Set<string | undefined>;
  names: Set<string>;
  /** An earlier stage has changes that are not applied yet. */
  earlier: boolean;
}

/**
 * Tries each step as a dry run. That finds what the server would refuse, the fields that other managers hold, and the
 * differences that are none, which it drops. It never adds to a change.
 */
export async function validate(visit: Visit, steps: Step[], all: Declared[], earlier: boolean): Promise<Checked[]> {
  const created = steps.filter(({ change }) => change.action === "create").map(({ ref }) => ref);
  const incoming: Incoming = {
    namespaces: new Set(created.filter((ref) => typeOf(ref) === "Namespace").map(({ name }) => name)),
    defined: new Set(all.map(({ object }) => definedBy(object))),
    redefined: new Set(steps.map(({ declared }) => declared && definedBy(declared.object))),
    names: new Set(created.map(({ name }) => name)),
    earlier,
  };
  const diagnostics: Diagnostic[] = [];
  const checked = await Promise.all(
    steps.map(async (step) => {
      try {
        return step.declared ? await check(visit, step, step.declared, incoming) : step;
      } catch (error) {
        diagnostics.push(...explain(error, step));
        return step;
      }
    }),
  );
  if (diagnostics.length > 0) throw new Failure(capped(diagnostics));
  return checked;
}

async function check(visit: Visit, step: Step, declared: Declared, incoming: Incoming): Promise<Checked> {
  const { resource, ref } = declared;
  const unvalidated = (why: string) => ({ ...step, unvalidated: why, force: step.change.action === "update" });
  if (incoming.namespaces.has(ref.namespace ?? "")) return unvalidated("the namespace comes with this change");
  if (!resource) {
    if (incoming.defined.has(typeOf(ref))) return unvalidated("the kind's definition comes with this change");
    if (incoming.earlier && !isBuiltIn(ref))
      return unvalidated("the cluster lacks the kind, which an earlier stage must bring");
    throw unknownKind(visit, declared);
  }

  const dryRun = (force: boolean) => sendApply(visit.client, resource, declared, { force, dryRun: true });
  let conflicts: Conflict[] = [];
  try {
    const served = await dryRun(false).catch((error: unknown) => {
      conflicts = conflictsIn(error);
      if (conflicts.length === 0) throw error;
      return dryRun(true);
    });
    return { ...withoutNoise(visit, step, declared, served), conflicts, force: conflicts.length > 0 };
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    const fixed = immutableFieldsIn(error);
    if (step.change.action === "replace" && fixed.length > 0) {
      const attributes = step.change.attributes.map((one) => ({ ...one, forces: touches(one, fixed) }));
      return { ...step, change: { ...step.change, attributes } };
    }
    const why = excuseFor(error, declared, incoming, visit);
    if (why === undefined) throw error;
    return unvalidated(why);
  }
}

function excuseFor(error: KubeError, { ref }: Declared, incoming: Incoming, { context }: Visit): string | undefined {
  const { message, status } = error;
  if (error.forbidden) return context.phase === "plan" ? "the plan was made with read-only rights" : undefined;
  if (/failed calling webhook/.test(message)) return undefined;
  const missing = MISSING.exec(message)?.slice(1).find(Boolean);
  if (missing !== undefined) {
    if (incoming.names.has(missing)) return "it needs an object that comes with this change";
    if (incoming.earlier) return `the cluster lacks "${missing}", which an earlier stage must bring`;
  }
  const bySchema = status === 422 || /failed to create typed patch|strict decoding error/.test(message);
  if (!bySchema || immutableFieldsIn(error).length > 0 || /denied/.test(message)) return undefined;
  if (incoming.redefined.has(typeOf(ref))) return "the kind's definition changes with this change";
  const unknownField = /field not declared in schema|unknown field/.test(message);
  const elsewhere = incoming.earlier && !isBuiltIn(ref) && !incoming.defined.has(typeOf(ref));
  return elsewhere && unknownField ? `an earlier stage must update the kind's definition (${message})` : undefined;
}

/** Drops the attributes that the apply would leave as they are. */
function withoutNoise({ context }: Visit, step: Step, { object }: Declared, served: KubeObject): Step {
  if (step.change.action !== "update" || !step.live) return step;
  const after = fieldsOf(object, project(served, object, MANAGER, step.live), context.secrets);
  const attributes = step.change.attributes.filter(({ path, before }) => !sameValue(before, valueAt(after, path)));
  return { ...step, change: { ...step.change, attributes } };
}

function conflictsIn(error: unknown): Conflict[] {
  const causes = error instanceof KubeError && error.status === 409 ? error.causes : [];
  return causes
    .filter(({ reason }) => reason === "FieldManagerConflict")
    .map(({ message = "", field = "" }) => ({ manager: /"(.*?)"/.exec(message)?.[1] ?? "another manager", field }));
}

/** Nothing unless every objection is to a change of a field that is fixed. */
function immutableFieldsIn({ status, causes }: KubeError): string[] {
  const fixed = causes.filter(({ message = "" }) => IMMUTABLE.test(message) || /pod updates may not/.test(message));
  // A selector that was changed along with the labels it selects draws a second complaint, about those.
  const others = causes.filter(
    (cause) => !fixed.includes(cause) && !/does not match template/.test(cause.message ?? ""),
  );
  return status === 422 && others.length === 0 ? [...new Set(fixed.map(({ field = "" }) => field))] : [];
}

/** Whether an attribute that changes lies within one of the server's field paths, or holds one. */
export function touches({ path, before, after }: Attribute, fields: string[]): boolean {
  const index = path.findIndex((key) => /^\d+$/.test(key));
  const own = `${path.slice(0, index < 0 ? undefined : index).join(".")}.`;
  const overlaps = (field: string) => {
    const other = `${field.replace(/^\.|\[.*/g, "")}.`;
    return own.startsWith(other) || other.startsWith(own);
  };
  return !sameValue(before, after) && fields.some(overlaps);
}

function unknownKind({ context: { cluster, stage } }: Visit, { ref }: Declared): Failure {
  // An operator that an earlier stage has just installed may still be adding its definitions.
  const mayCome = !isBuiltIn(ref) && cluster.stages.findIndex(({ name }) => name === stage.name) > 0;
  return new Failure([
    {
      summary: `The cluster does not serve the kind ${ref.kind} in ${ref.apiVersion}.`,
      fix: "Check both, or add the CustomResourceDefinition to this stage or an earlier one.",
      class: mayCome ? "transient" : "permanent",
    },
  ]);
}

/** An error of one object's, with its address and its place. */
export function explain(error: unknown, { change: { address }, declared, ref }: Step): Diagnostic[] {
  const own = { address, ...(declared && { at: declared.at }) };
  const fixed = error instanceof KubeError ? immutableFieldsIn(error) : [];
  if (error instanceof KubeError && fixed.length > 0) {
    const summary = `${address} cannot be changed in place: ${fixed.join(" and ")} cannot change once it exists.`;
    const fix = `Undo that, give the object a new name, or have it deleted and created again: plan with \`--replace ${address}\`.`;
    return [{ ...own, summary, detail: error.message.slice(0, 600), fix, class: "permanent" }];
  }
  const homeless = error instanceof KubeError && error.message === `namespaces "${ref.namespace}" not found`;
  const fix = homeless && { fix: "Declare that Namespace in this stage or an earlier one." };
  return diagnosticsOf(error).map((one) => ({ ...own, ...one, summary: `${address}: ${one.summary}`, ...fix }));
}

/** One cause can fail thousands of objects. Those that no retry would mend are kept first. */
export function capped(diagnostics: Diagnostic[]): Diagnostic[] {
  const rank = (one: Diagnostic) => `${one.class === "transient" ? 1 : 0} ${one.address}`;
  const sorted = diagnostics.toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1));
  const last = sorted[MAX_DIAGNOSTICS - 1];
  if (!last || sorted.length === MAX_DIAGNOSTICS) return sorted;
  const more = `${sorted.length - MAX_DIAGNOSTICS} more objects failed too.`;
  return [...sorted.slice(0, MAX_DIAGNOSTICS - 1), { ...last, detail: [last.detail, more].filter(Boolean).join("\n") }];
}
