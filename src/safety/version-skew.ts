import { isControlPlane } from "../model/change.ts";
import type { VersionedObject } from "../model/plan.ts";
import type { Finding } from "../model/problem.ts";
import { minorOf, type SupportedSkew } from "../model/skew.ts";
import { findControlPlane } from "./control-planes.ts";

/** Kubelets may be three minor versions behind from this one on, and two before it. */
const WIDER_SKEW_FROM = 25;

export interface SkewFindings {
  objections: Finding[];
  /** What `--allow-skew` lets through. */
  skew: SupportedSkew[];
  /** What could not be checked. That is never read as fine. */
  warnings: Finding[];
}

export function mergeSkewFindings(all: Partial<SkewFindings>[]): SkewFindings {
  return {
    objections: all.flatMap(({ objections = [] }) => objections),
    skew: all.flatMap(({ skew = [] }) => skew),
    warnings: all.flatMap(({ warnings = [] }) => warnings),
  };
}

/**
 * Kubernetes' version skew policy, against live versions: two merged pull requests of one minor each are one apply of
 * two. A skew that exists already refuses only a plan that moves one of its sides.
 */
export function checkVersionSkew(versions: VersionedObject[]): SkewFindings {
  const planes = versions.filter((one) => isControlPlane(one) && one.wanted !== undefined);
  const groups = versions.filter(({ role }) => role === "node-group");
  return mergeSkewFindings([
    ...planes.filter(moves).map(checkControlPlane),
    ...groups.map((group) => checkNodeGroup(group, findControlPlane(group, planes), planes)),
  ]);
}

function checkControlPlane(plane: VersionedObject): Partial<SkewFindings> {
  const { address, live, wanted } = plane;
  const [from, to] = [minorOf(live), minorOf(wanted)];
  if (to === undefined || (live !== undefined && from === undefined))
    return unchecked(address, "its version is not known");
  if (from === undefined || to === from || to === from + 1) return {};
  const how = supportOf(plane);
  if (how) return { skew: [{ address, how, from, to }] };
  if (to > from)
    return refuse(
      `\`${address}\` runs ${live}, and ${wanted} skips a minor version.`,
      `Upgrade to 1.${from + 1} first, and let that be applied.`,
    );
  return refuse(
    `\`${address}\` would be downgraded from ${live} to ${wanted}.`,
    `Keep it at ${live}: Kubernetes cannot be downgraded, but for EKS's rollback of one minor version.`,
  );
}

/** Whether the platform then agrees, for this cluster and on this day, only its own API can say. */
function supportOf({ type, live, wanted }: VersionedObject): SupportedSkew["how"] | undefined {
  const step = (minorOf(wanted) ?? NaN) - (minorOf(live) ?? NaN);
  if (step === -1 && type === "aws_eks_cluster") return "eks-rollback";
  if (step > 1 && type === "Cluster") return "chained-upgrade";
  return step > 1 && type === "azurerm_kubernetes_cluster" ? "aks-skip" : undefined;
}

function checkNodeGroup(group: VersionedObject, own: VersionedObject[], all: VersionedObject[]): Partial<SkewFindings> {
  const { address, live, wanted } = group;
  const upgrading = (own.length > 0 ? own : all).some((plane) => moves(plane) && plane.live !== undefined);
  if (!upgrading && !moves(group)) return {};
  const minors = own.flatMap((plane) => minorOf(plane.wanted) ?? []);
  if (minors.length === 0) return unchecked(address, "its control plane's version is not known");

  const [oldest, newest] = [Math.min(...minors), Math.max(...minors)];
  const [from, to] = [minorOf(live), minorOf(wanted)];
  const rollsBack = own.some((plane) => supportOf(plane) === "eks-rollback");
  if (rollsBack && (to ?? from ?? 0) > oldest)
    return refuse(
      `\`${address}\` would be newer than its control plane, which goes back to 1.${oldest}.`,
      `Set its own version to 1.${oldest} in the same change, or roll it back or remove it in an earlier one.`,
    );
  if (to !== undefined && to > oldest)
    return refuse(
      `\`${address}\` would run ${wanted}, which is newer than its control plane, 1.${oldest}.`,
      "Upgrade the control plane first, or in the same change.",
    );
  // The control plane goes first, so it meets each group as that runs now. AKS answers for the pools that follow its skip.
  const follows = to !== undefined && own.some((plane) => supportOf(plane) === "aks-skip");
  const behind = Math.min(to ?? Infinity, upgrading && !follows ? (from ?? Infinity) : Infinity);
  if (newest - behind > (behind < WIDER_SKEW_FROM ? 2 : 3))
    return refuse(
      `\`${address}\` at 1.${behind} would be too far behind its control plane, 1.${newest}.`,
      "Upgrade the node group first.",
    );
  return wanted !== undefined && to === undefined ? unchecked(address, "its version is not known") : {};
}

function moves({ live, wanted }: VersionedObject): boolean {
  return wanted !== undefined && live !== wanted;
}

function refuse(what: string, fix: string): Partial<SkewFindings> {
  return { objections: [{ what, fix }] };
}

function unchecked(address: string, why: string): Partial<SkewFindings> {
  const what = `Version skew was not checked for \`${address}\`: ${why}.`;
  return { warnings: [{ what, fix: "Check it by hand before you approve." }] };
}
