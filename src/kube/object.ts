import type { Location } from "../model/problem.ts";
import { textAt, type JsonMap } from "./json.ts";
import type { FieldSet } from "./ownership/field-set.ts";

export interface ManagedFields {
  manager?: string;
  operation?: string;
  subresource?: string;
  time?: string;
  apiVersion?: string;
  fieldsType?: string;
  fieldsV1?: FieldSet;
}

export interface KubeObject extends JsonMap {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace?: string;
    uid?: string;
    resourceVersion?: string;
    generation?: number;
    deletionTimestamp?: string;
    finalizers?: string[];
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    managedFields?: ManagedFields[];
  };
}

/** A declared object, with its file and line. */
export interface ParsedManifest {
  object: KubeObject;
  at: Location;
}

/** Identifies an object. A cluster-scoped one has no `namespace`. */
export interface ObjectRef {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
}

export type GroupVersionKind = Pick<ObjectRef, "apiVersion" | "kind">;

/** The API groups of Kubernetes itself. */
const BUILT_IN_GROUPS = new Set([
  ...["", "apps", "autoscaling", "batch", "policy"],
  ...`admissionregistration apiextensions apiregistration certificates coordination discovery flowcontrol.apiserver
    networking node rbac.authorization resource scheduling storage`
    .split(/\s+/)
    .map((group) => `${group}.k8s.io`),
]);

/** Used when there is no cluster to ask. */
const CLUSTER_SCOPED_KINDS = new RegExp(
  "^(?:Namespace|Node|PersistentVolume|Cluster\\w+|CustomResourceDefinition|APIService|\\w+Class|\\w+Configuration" +
    "|\\w+AdmissionPolicy(?:Binding)?|CSIDriver|CSINode|VolumeAttachment|FlowSchema|CertificateSigningRequest" +
    "|IPAddress|ServiceCIDR|ResourceSlice)$",
);

export function apiGroupOf({ apiVersion }: Pick<ObjectRef, "apiVersion">): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}

export function isBuiltIn(object: Pick<ObjectRef, "apiVersion">): boolean {
  return BUILT_IN_GROUPS.has(apiGroupOf(object));
}

/** `Deployment`, or with its group for a custom kind: `Cluster.cluster.x-k8s.io`. */
export function qualifiedKind(object: GroupVersionKind): string {
  return isBuiltIn(object) ? object.kind : `${object.kind}.${apiGroupOf(object)}`;
}

/** `TYPE/NAMESPACE/NAME`, or `TYPE/NAME`. It leaves the version out, so a new apiVersion is the same object. */
export function objectAddress(ref: ObjectRef): string {
  return `${qualifiedKind(ref)}/${ref.namespace ? `${ref.namespace}/` : ""}${ref.name}`;
}

/**
 * `namespaced` comes from API discovery. Without it, a custom resource is namespaced if its manifest sets a namespace.
 */
export function toObjectRef(object: KubeObject, defaultNamespace = "default", namespaced?: boolean): ObjectRef {
  const { apiVersion, kind, metadata } = object;
  const isNamespaced =
    namespaced ?? (isBuiltIn(object) ? !CLUSTER_SCOPED_KINDS.test(kind) : Boolean(metadata.namespace));
  const namespace = isNamespaced ? metadata.namespace || defaultNamespace : undefined;
  return { apiVersion, kind, namespace, name: metadata.name };
}

/** The kind that a CustomResourceDefinition defines, in the form of `qualifiedKind`. */
export function kindDefinedBy(object: KubeObject): string | undefined {
  if (qualifiedKind(object) !== "CustomResourceDefinition") return undefined;
  return qualifiedKind({
    apiVersion: `${textAt(object, "spec.group")}/`,
    kind: textAt(object, "spec.names.kind") ?? "",
  });
}
