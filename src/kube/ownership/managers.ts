import { isJsonMap } from "../json.ts";
import { LAST_APPLIED, normalizeManifest } from "../manifests.ts";
import { qualifiedKind, type KubeObject, type ManagedFields } from "../object.ts";
import { fieldsAt, unionOfFields, withoutFields, type FieldSet } from "./field-set.ts";
import { declaredFieldsOf } from "./live-field.ts";

/* What the name of a field manager says about who it is. */

/** Tools that apply whole manifests, as Slipway does. */
const DEPLOY_TOOLS =
  /^(?:slipway|kubectl(?:-client-side-apply|-last-applied)?|helm|(?:helm|kustomize|argocd(?:-application)?)-controller)$/;
const CONTROLLERS = /controller|operator|manager|inject|autoscaler|keda|vpa|webhook/i;
const LAST_APPLIED_KEYS = ["f:metadata", "f:annotations", `f:${LAST_APPLIED}`];

/** Annotations, with their values, by which a tool is told not to delete an object. */
export const KEEP_ANNOTATIONS: Record<string, RegExp> = {
  "slipway/prune": /^disabled$/,
  "kustomize.toolkit.fluxcd.io/prune": /^disabled$/,
  "argocd.argoproj.io/sync-options": /\b(?:Prune|Delete)=false\b/,
  "helm.sh/resource-policy": /^keep$/,
};

export function isApplyBy(entry: ManagedFields, manager: string): boolean {
  return entry.manager === manager && entry.operation === "Apply" && !entry.subresource;
}

export function fieldsAppliedBy(live: KubeObject, manager: string): FieldSet | undefined {
  return live.metadata.managedFields?.find((entry) => isApplyBy(entry, manager))?.fieldsV1;
}

/** Whether it wants its fields for itself: a controller, an autoscaler, or an applier that shares the object. */
export function keepsItsFields({ manager = "", operation, subresource }: ManagedFields): boolean {
  if (DEPLOY_TOOLS.test(manager) || /^(?:kubectl|slipway)/.test(manager)) return false;
  return operation === "Apply" || Boolean(subresource) || CONTROLLERS.test(manager);
}

/** Flux and Argo CD also update their own custom objects, as any controller does. That is no apply. */
export function isDeployTool({ manager = "", operation, subresource, fieldsV1 }: ManagedFields): boolean {
  if (subresource || !DEPLOY_TOOLS.test(manager)) return false;
  return operation === "Apply" || /^helm|^kubectl-/.test(manager) || Boolean(fieldsAt(fieldsV1, LAST_APPLIED_KEYS));
}

/** The deploy tools that applied an object, and the fields that their manifests declared. */
export interface EarlierApplies {
  managers: string[];
  fields: FieldSet;
}

/** `self` is the manager that applies it now. */
export function findEarlierApplies(live: KubeObject, self: string): EarlierApplies | undefined {
  const entries = (live.metadata.managedFields ?? []).filter((entry) => entry.manager !== self && isDeployTool(entry));
  const lastApplied = readLastApplied(live);
  if (entries.length === 0 && !lastApplied) return undefined;
  // A client-side apply is also given the server's defaults. Its annotation has the manifest alone.
  const isInAnnotation = ({ operation, manager = "" }: ManagedFields) =>
    lastApplied && operation === "Update" && !manager.startsWith("helm");
  const fields = unionOfFields(
    lastApplied && declaredFieldsOf(live, lastApplied),
    ...entries.filter((entry) => !isInAnnotation(entry)).map(({ fieldsV1 = {} }) => asStored(live, fieldsV1)),
  );
  const marks = [LAST_APPLIED, ...Object.keys(KEEP_ANNOTATIONS)];
  return {
    managers: entries.length > 0 ? [...new Set(entries.map(({ manager = "" }) => manager))] : ["kubectl"],
    fields: withoutFields(
      fields,
      marks.map((name) => ["f:metadata", "f:annotations", `f:${name}`]),
    ),
  };
}

function readLastApplied(live: KubeObject): KubeObject | undefined {
  const text = live.metadata.annotations?.[LAST_APPLIED];
  if (!text) return undefined;
  try {
    const written = JSON.parse(text) as KubeObject;
    return isJsonMap(written.metadata) ? normalizeManifest(written) : undefined;
  } catch {
    // The field managers then tell.
    return undefined;
  }
}

/** A Secret's `stringData` is stored as `data`. */
function asStored(live: KubeObject, fields: FieldSet): FieldSet {
  const { "f:stringData": text, ...rest } = fields;
  return text && qualifiedKind(live) === "Secret" ? unionOfFields(rest, { "f:data": text }) : fields;
}
