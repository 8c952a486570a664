import { aboutObject, KubeError, toDiagnostics } from "../../kube/errors.ts";
import type { Diagnostic } from "../../model/diagnostic.ts";
import type { ObjectOperation } from "./operation.ts";

const MAX_DIAGNOSTICS = 20;

const IMMUTABLE = /immutable|may not change|cannot change roleRef|updates to \w+ spec for fields other than/i;

export const MISSING_OBJECT = /"([^"]+)" not found|service account \S+\/(\S+):|no \w+Class with name (\S+) was found/;

/** Empty unless every cause of the error is a change to an immutable field. */
export function findImmutableFields({ status, causes }: KubeError): string[] {
  const immutable = causes.filter(({ message = "" }) => IMMUTABLE.test(message) || /pod updates may not/.test(message));
  // A selector that was changed along with the labels that it selects gives a second cause, about those labels.
  const others = causes.filter(
    (cause) => !immutable.includes(cause) && !/does not match template/.test(cause.message ?? ""),
  );
  return status === 422 && others.length === 0 ? [...new Set(immutable.map(({ field = "" }) => field))] : [];
}

/** Turns an error about one object into diagnostics with its address and source location. */
export function explainObjectError(
  error: unknown,
  { change: { address }, declared, ref }: ObjectOperation,
): Diagnostic[] {
  const own = { address, ...(declared && { at: declared.at }) };
  const immutable = error instanceof KubeError ? findImmutableFields(error) : [];
  if (error instanceof KubeError && immutable.length > 0) {
    const summary = `${address} cannot be changed in place: ${immutable.join(" and ")} cannot change once it exists.`;
    const fix = `Revert that edit, give the object a new name, or have it deleted and created again: plan with \`--replace ${address}\`.`;
    return [{ ...own, summary, detail: error.message.slice(0, 600), fix, class: "permanent" }];
  }
  const lacksNamespace = error instanceof KubeError && error.message === `namespaces "${ref.namespace}" not found`;
  const fix = lacksNamespace && { fix: "Declare that Namespace in this stage or an earlier one." };
  return toDiagnostics(error).map((one) => ({ ...own, ...aboutObject(address, one), ...fix }));
}

/** One cause can fail thousands of objects. Errors that are not transient are kept first. */
export function limitDiagnostics(diagnostics: Diagnostic[]): Diagnostic[] {
  const rank = (one: Diagnostic) => `${one.class === "transient" ? 1 : 0} ${one.address}`;
  const sorted = diagnostics.toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1));
  const last = sorted[MAX_DIAGNOSTICS - 1];
  if (!last || sorted.length === MAX_DIAGNOSTICS) return sorted;
  const more = `${sorted.length - MAX_DIAGNOSTICS} more objects failed too.`;
  return [...sorted.slice(0, MAX_DIAGNOSTICS - 1), { ...last, detail: [last.detail, more].filter(Boolean).join("\n") }];
}
