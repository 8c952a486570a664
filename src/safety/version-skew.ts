import { isControlPlane } from "../model/change.ts";
import type { VersionedObject } from "../model/plan.ts";
import type { Finding } from "../model/problem.ts";

/** Kubelets may be three minor versions behind from this one on, and two before it. */
const WIDER_SKEW_FROM = 25;

/** The minor version of `1.31`, `v1.31.2` or `1.31.1-do.0`. Nothing for words such as `stable`. */
export function minorOf(version: string | null | undefined): number | undefined {
  const minor = /^v?1\.(\d+)(?:$|[.+-])/.exec(version ?? "")?.[1];
  return minor === undefined ? undefined : Number(minor);
}

export interface SkewFindings {
  objections: Finding[];
  /** What could not be checked. That is never read as fine. */
  warnings: Finding[];
}

function moves({ live, wanted }: VersionedObject): boolean {
  return wanted !== undefined && live !== wanted;
}

/**
 * Kubernetes' version skew policy, against live versions: two merged pull requests of one minor each are one apply of
 * two. A skew that exists already refuses only a plan that moves one of its sides.
 */
export function checkVersionSkew(versions: VersionedObject[]): SkewFindings {
  const skew: SkewFindings = { objections: [], warnings: [] };
  const planes = versions.filter((one) => isControlPlane(one) && one.wanted !== undefined);
  const groups = versions.filter(({ role }) => role === "node-group");
  const refuse = (what: string, fix: string) => skew.objections.push({ what, fix });
  const unchecked = (address: string, why: string) =>
    skew.warnings.push({
      what: `Version skew was not checked for \`${address}\`: ${why}.`,
      fix: "Check it by hand before you approve.",
    });

  for (const { address, live, wanted } of planes.filter(moves)) {
    const [from, to] = [minorOf(live), minorOf(wanted)];
    if (to === undefined || (live !== undefined && from === undefined)) unchecked(address, "its version is not known");
    else if (from !== undefined && to < from) {
      refuse(
        `\`${address}\` would be downgraded from ${live} to ${wanted}.`,
        `Keep it at ${live}: Kubernetes cannot be downgraded.`,
      );
    } else if (from !== undefined && to > from + 1) {
      refuse(
        `\`${address}\` runs ${live}, and ${wanted} skips a minor version.`,
        `Upgrade to 1.${from + 1} first, and let that be applied.`,
      );
    }
  }

  const minors = planes.flatMap(({ wanted }) => minorOf(wanted) ?? []);
  const [oldest, newest] = [Math.min(...minors), Math.max(...minors)];
  const upgrading = planes.some((plane) => moves(plane) && plane.live !== undefined);
  const several = planes.filter(({ role }) => role === "cluster").length > 1 && oldest !== newest;
  for (const group of groups.filter((one) => upgrading || moves(one))) {
    const { address, live, wanted } = group;
    const [from, to] = [minorOf(live), minorOf(wanted)];
    // The control plane goes first, so it meets each group as that runs now.
    const behind = Math.min(to ?? Infinity, upgrading ? (from ?? Infinity) : Infinity);
    if (minors.length === 0 || several) unchecked(address, "its control plane's version is not known");
    else if (to !== undefined && to > oldest) {
      refuse(
        `\`${address}\` would run ${wanted}, which is newer than its control plane, 1.${oldest}.`,
        "Upgrade the control plane first, or in the same change.",
      );
    } else if (newest - behind > (behind < WIDER_SKEW_FROM ? 2 : 3)) {
      refuse(
        `\`${address}\` at 1.${behind} would be too far behind its control plane, 1.${newest}.`,
        "Upgrade the node group first.",
      );
    } else if (wanted !== undefined && to === undefined) unchecked(address, "its version is not known");
  }
  return skew;
}
