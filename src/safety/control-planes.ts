import { modulesOf } from "../model/address.ts";
import type { VersionedObject } from "../model/plan.ts";
import { minorOf } from "../model/skew.ts";

/**
 * The control plane of a node group, which may be several objects: that of the cluster that the group names, and among
 * those the nearest by module. None where that leaves clusters of different versions.
 */
export function findControlPlane(group: VersionedObject, planes: VersionedObject[]): VersionedObject[] {
  const named = planes.filter(({ cluster }) => cluster !== undefined && cluster === group.cluster);
  const possible = planes.filter(({ cluster }) => cluster === undefined || group.cluster === undefined);
  const candidates = named.length > 0 ? named : possible;
  const nearest = Math.max(...candidates.map((plane) => countSharedModules(plane, group)));
  const own = candidates.filter((plane) => countSharedModules(plane, group) === nearest);

  const areSeveral =
    own.filter(({ role }) => role === "cluster").length > 1 ||
    new Set(own.map(({ cluster }) => cluster)).size > 1 ||
    (named.length === 0 && group.cluster !== undefined);
  return areSeveral && new Set(own.flatMap(({ wanted }) => minorOf(wanted) ?? [])).size > 1 ? [] : own;
}

function countSharedModules(a: VersionedObject, b: VersionedObject): number {
  const [own, others] = [modulesOf(a.address), modulesOf(b.address)];
  const parting = own.findIndex((module, index) => module !== others[index]);
  return parting < 0 ? own.length : parting;
}
