import { matchesAny } from "../../lib/pattern.ts";
import { ROLES, type Role } from "../../model/change.ts";
import type { VersionedObject } from "../../model/plan.ts";
import { redactValue } from "../../model/redact.ts";
import { minorOf } from "../../model/skew.ts";
import { ABSENT, childOf, keysOf, valueAt, type Value } from "../../model/value.ts";
import type { ManagedObject } from "./plan-objects.ts";
import { readObject, type ValueReader } from "./plan-values.ts";
import { readTalosVersions } from "./talos-versions.ts";

export type NamedRoles = Partial<Record<Role, string[]>>;

interface VersionAttributes {
  role: Role;
  /** The attribute that asks for a version. */
  wantedAttribute: string;
  /** The attribute that reports the running version, where that is another one. */
  liveAttribute?: string;
  /** The wanted version is only a minimum. */
  isMinimum?: boolean;
  /** The attribute that has its cluster's name, or an ID that ends in it. By default, `name`. */
  clusterAttribute?: string;
  /** A block of inline node pools, and their attribute. */
  pools?: [string, string];
}

const VERSIONED_TYPES = new Map<string, VersionAttributes>(
  Object.entries({
    aws_eks_cluster: { role: "cluster", wantedAttribute: "version" },
    aws_eks_node_group: { role: "node-group", wantedAttribute: "version", clusterAttribute: "cluster_name" },
    google_container_cluster: {
      ...{ role: "cluster", wantedAttribute: "min_master_version", liveAttribute: "master_version", isMinimum: true },
      pools: ["node_pool", "version"],
    },
    google_container_node_pool: { role: "node-group", wantedAttribute: "version", clusterAttribute: "cluster" },
    azurerm_kubernetes_cluster: {
      ...{ role: "cluster", wantedAttribute: "kubernetes_version", liveAttribute: "current_kubernetes_version" },
      pools: ["default_node_pool", "orchestrator_version"],
    },
    azurerm_kubernetes_cluster_node_pool: {
      role: "node-group",
      wantedAttribute: "orchestrator_version",
      clusterAttribute: "kubernetes_cluster_id",
    },
    digitalocean_kubernetes_cluster: { role: "cluster", wantedAttribute: "version" },
    kops_cluster: { role: "cluster", wantedAttribute: "kubernetes_version" },
    talos_cluster: { role: "cluster", wantedAttribute: "kubernetes_version" },
  } satisfies Record<string, VersionAttributes>),
);
const VERSIONED_ROLES: Role[] = ["cluster", "control-plane", "node-group"];
const NAMED_PATHS = [["kubernetes_version"], ["input", "kubernetes_version"], ["input", "version"], ["version"]];
const VERSION = /^v?\d+\.\d+(?:$|[.+-])/;

/** One object before and after the plan. A side is absent when the object does not exist then. */
interface BeforeAndAfter {
  before: Value;
  after: Value;
}

/** The Kubernetes versions of a plan's objects, changed or not. */
export function readKubernetesVersions(
  objects: ManagedObject[],
  roles: NamedRoles,
  reader: ValueReader,
): VersionedObject[] {
  const sides = ({ change }: ManagedObject): BeforeAndAfter => {
    const sensitive = [change.before_sensitive, change.after_sensitive];
    const read = (data: unknown, unknown?: unknown) =>
      redactValue(readObject({ data, unknown, sensitive }, reader), { ...reader.secrets, findInKey: () => [] });
    return { before: read(change.before), after: change.after ? read(change.after, change.after_unknown) : ABSENT };
  };
  // A GKE cluster also reads back the pools that are resources of their own.
  const separate = objects.filter(({ type }) => type === "google_container_node_pool").map(sides);
  const separateNames = new Set(separate.map(({ before }) => textAt(before, ["name"])));

  return objects.flatMap((object): VersionedObject[] => {
    const { address, type } = object;
    const attributes = VERSIONED_TYPES.get(type);
    if (attributes) {
      const both = sides(object);
      const cluster = readClusterName(both, attributes);
      const pools = readInlinePools(both, attributes).filter(({ name }) => !separateNames.has(name));
      return [
        {
          address,
          type,
          role: attributes.role,
          cluster,
          ...readKnownTypeVersions(both, attributes, object.change.actions.includes("create")),
        },
        ...pools.map(({ suffix, versions }): VersionedObject => {
          return { address: address + suffix, type, role: "node-group", cluster, ...versions };
        }),
      ];
    }
    const talos = readTalosVersions(object);
    if (talos.length > 0) return talos;
    const role = ROLES.find((one) => matchesAny(roles[one] ?? [], address));
    if (!role || !VERSIONED_ROLES.includes(role)) return [];
    const both = sides(object);
    const path = NAMED_PATHS.find((one) => holdsVersion(type, both, one));
    return path ? [{ address, type, role, ...versionsAt(both, path) }] : [];
  });
}

function readClusterName({ before, after }: BeforeAndAfter, { clusterAttribute = "name" }: VersionAttributes) {
  return textAt(after.kind === "absent" ? before : after, [clusterAttribute])
    ?.split("/")
    .at(-1)
    ?.toLowerCase();
}

function readKnownTypeVersions(
  sides: BeforeAndAfter,
  { wantedAttribute, liveAttribute, isMinimum }: VersionAttributes,
  isNew: boolean,
): Pick<VersionedObject, "live" | "wanted"> {
  const asked = versionsAt(sides, [wantedAttribute]);
  const live = (liveAttribute && versionAt(sides.before, [liveAttribute])) || asked.live;
  if (isNew || asked.wanted === undefined || childOf(sides.after, wantedAttribute).kind === "unknown")
    return { ...asked, live };
  const unchanged = textAt(sides.before, [wantedAttribute]) === textAt(sides.after, [wantedAttribute]);
  const met = isMinimum && live && asked.wanted && (minorOf(asked.wanted) ?? Infinity) <= (minorOf(live) ?? 0);
  return { live, wanted: unchanged || met ? live : asked.wanted };
}

function readInlinePools(sides: BeforeAndAfter, { pools }: VersionAttributes) {
  if (!pools) return [];
  const [block, attribute] = pools;
  const byName = (side: Value) => {
    const list = childOf(side, block);
    return new Map(keysOf(list).map((key) => [textAt(list, [key, "name"]) ?? key, childOf(list, key)]));
  };
  const [before, after] = [byName(sides.before), byName(sides.after)];
  return [...new Set([...before.keys(), ...after.keys()])].map((name) => ({
    name,
    suffix: `.${block}[${JSON.stringify(name)}]`,
    versions: versionsAt({ before: before.get(name) ?? ABSENT, after: after.get(name) ?? ABSENT }, [attribute]),
  }));
}

/** A pattern often names a whole module, where a bare `version` may be that of a chart or a parameter. */
function holdsVersion(type: string, { before, after }: BeforeAndAfter, path: string[]): boolean {
  const values = [before, after].map((side) => valueAt(side, path));
  if (path.join() === "version") {
    return type !== "helm_release" && values.some((value) => /^v?1\.\d\d(?!\d)/.test(textAt(value, []) ?? ""));
  }
  // Every path into an unknown `input` is unknown, so only the old object shows which attribute holds the version.
  const isOpaque = path.length > 1 && childOf(after, "input").kind === "unknown" && before.kind !== "absent";
  return values.slice(0, isOpaque ? 1 : 2).some(({ kind }) => kind !== "absent");
}

function versionsAt({ before, after }: BeforeAndAfter, path: string[]): Pick<VersionedObject, "live" | "wanted"> {
  return { live: versionAt(before, path), wanted: versionAt(after, path) };
}

/** A secret, and a channel such as `stable`, are unknown too. */
function versionAt(object: Value, path: string[]): string | null | undefined {
  if (object.kind === "absent") return undefined;
  const text = textAt(object, path) ?? "";
  return VERSION.test(text) ? text : null;
}

/** A number does not count, since 1.30 is parsed as 1.3. */
function textAt(object: Value, path: string[]): string | undefined {
  const value = valueAt(object, path);
  return value.kind === "known" && typeof value.leaf === "string" ? value.leaf : undefined;
}
