import type { Location } from "../model/problem.ts";

export type Json = Record<string, unknown>;

export interface ManagedFields {
  manager?: string;
  operation?: string;
  subresource?: string;
  time?: string;
  fieldsV1?: Json;
}

export interface KubeObject extends Json {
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

/** An object as it is declared, and where. */
export interface Manifest {
  object: KubeObject;
  at: Location;
}

/** Where an object is. One that belongs to no namespace has none. */
export interface Ref {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
}

/** The API groups of Kubernetes itself. */
const BUILT_IN = new Set([
  ...["", "apps", "autoscaling", "batch", "policy"],
  ...`admissionregistration apiextensions apiregistration certificates coordination discovery flowcontrol.apiserver
    networking node rbac.authorization resource scheduling storage`
    .split(/\s+/)
    .map((group) => `${group}.k8s.io`),
]);

/** For when there is no cluster to ask. */
const CLUSTER_WIDE = new RegExp(
  "^(?:Namespace|Node|PersistentVolume|Cluster\\w+|CustomResourceDefinition|APIService|\\w+Class|\\w+Configuration" +
    "|\\w+AdmissionPolicy(?:Binding)?|CSIDriver|CSINode|VolumeAttachment|FlowSchema|CertificateSigningRequest" +
    "|IPAddress|ServiceCIDR|ResourceSlice)$",
);

export function isJson(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value at a dotted path, if there is one. */
export function dig(value: unknown, path: string): unknown {
  return path.split(".").reduce((inner, key) => (isJson(inner) ? inner[key] : undefined), value);
}

export function textAt(value: unknown, path: string): string | undefined {
  const found = dig(value, path);
  return typeof found === "string" ? found : undefined;
}

export function numberAt(value: unknown, path: string): number | undefined {
  const found = dig(value, path);
  return typeof found === "number" ? found : undefined;
}

export function itemsAt(value: unknown, path: string): Json[] {
  const found = dig(value, path);
  return Array.isArray(found) ? found.filter(isJson) : [];
}

export function groupOf({ apiVersion }: Pick<Ref, "apiVersion">): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}

export function isBuiltIn(object: Pick<Ref, "apiVersion">): boolean {
  return BUILT_IN.has(groupOf(object));
}

/** `Deployment`, or with its group for a custom kind: `Cluster.cluster.x-k8s.io`. */
export function typeOf(object: Pick<Ref, "apiVersion" | "kind">): string {
  return isBuiltIn(object) ? object.kind : `${object.kind}.${groupOf(object)}`;
}

/** `TYPE/NAMESPACE/NAME`, or `TYPE/NAME`. It leaves the version out, so a new apiVersion is the same object. */
export function addressOf(ref: Ref): string {
  return `${typeOf(ref)}/${ref.namespace ? `${ref.namespace}/` : ""}${ref.name}`;
}

/** `namespaced` is what the cluster says of the kind. Without it a custom object is taken as it is written. */
export function refOf(object: KubeObject, defaultNamespace = "default", namespaced?: boolean): Ref {
  const { apiVersion, kind, metadata } = object;
  const within = namespaced ?? (isBuiltIn(object) ? !CLUSTER_WIDE.test(kind) : Boolean(metadata.namespace));
  const namespace = within ? metadata.namespace || defaultNamespace : undefined;
  return { apiVersion, kind, namespace, name: metadata.name };
}

/** The type that a CustomResourceDefinition defines, as `typeOf` writes it. */
export function definedBy(object: KubeObject): string | undefined {
  if (typeOf(object) !== "CustomResourceDefinition") return undefined;
  return typeOf({ apiVersion: `${textAt(object, "spec.group")}/`, kind: textAt(object, "spec.names.kind") ?? "" });
}
