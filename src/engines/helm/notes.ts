import { comparableFields } from "../../kube/changes.ts";
import { limitNotes } from "../../kube/messages.ts";
import { abbreviateList } from "../../lib/abbreviate-list.ts";
import { describeField } from "../../kube/ownership/live-field.ts";
import { droppedFieldNotes, listWithHolders } from "../../kube/ownership/messages.ts";
import { withoutFilledPlaceholders } from "../../kube/ownership/placeholders.ts";
import { projectOntoDeclared } from "../../kube/projection.ts";
import { liveSatisfies } from "./compare.ts";
import type { DroppedFields, RevisionObjects } from "./dropped-fields.ts";
import { describeStuckRelease, isReleaseStuck, type ReleaseHistory } from "./history.ts";
import type { LocatedObject } from "./locate.ts";
import type { HelmStage } from "./stage.ts";

const MAX_LISTED_PATHS = 10;

export const NO_LOOKUP_NOTE =
  "The chart uses kinds that the cluster lacks, so it was rendered with no cluster: `lookup` found nothing.";

export function volatileNotes(paths: string[]): string[] {
  if (paths.length === 0) return [];
  const listed = abbreviateList(paths, MAX_LISTED_PATHS);
  return [
    `These differ from one render to the next, so they are not compared, and every upgrade regenerates them: ${listed}.`,
  ];
}

export function historyNotes(stage: HelmStage, { last }: ReleaseHistory): string[] {
  if (!last || last.status === "deployed") return [];
  if (isReleaseStuck(last))
    return [
      `${describeStuckRelease(stage, last)} If that does not change, the apply stops until the cluster is unlocked.`,
    ];
  return [`Revision ${last.number} of the release is ${last.status}, so Helm runs again.`];
}

/** What the upgrade does to fields that others hold, and the way out where Helm can do no better. */
export function ownershipNotes(objects: DroppedFields[], { deployed, serverSide }: RevisionObjects): string[] {
  const notes = objects.flatMap(({ desired: { address, object }, live, removals, left }) => {
    const isNew = !deployed.has(address);
    const resets = !serverSide && !isNew && left.length > 0;
    const filled = withoutFilledPlaceholders(live, object).filled.map(describeField);
    return [
      ...droppedFieldNotes(address, { removals, left: resets ? [] : left }, { namesAll: isNew }),
      resets &&
        `Helm patches this release client-side, so ${address} loses ${listWithHolders(left)} until its holder sets it again. Replicas fall to 1 meanwhile. To avoid that, have the chart copy the live value with \`lookup\`, or first run Helm 4's \`helm upgrade --server-side=true\` once.`,
      filled.length > 0 &&
        `Helm overwrites ${abbreviateList(filled)} of ${address}, until a controller fills that in again. To avoid that, take it out of the chart.`,
    ].filter((note) => note !== false);
  });
  const existing = objects.map(({ desired }) => desired.address).filter((address) => !deployed.has(address));
  return [
    ...(existing.length > 0 ? [`Already in the cluster, and changed in place: ${abbreviateList(existing)}.`] : []),
    ...limitNotes(notes),
  ];
}

export function crdNotes(crds: LocatedObject[], { context: { secrets } }: HelmStage): string[] {
  const outdated = crds.filter(({ ref, object, live }) => {
    return (
      !live ||
      !liveSatisfies(
        comparableFields(ref, object, secrets),
        comparableFields(ref, projectOntoDeclared(live, object), secrets),
        true,
      )
    );
  });
  if (outdated.length === 0) return [];
  const names = outdated.map(({ ref }) => ref.name).join(", ");
  return [
    `Helm never upgrades the CRDs in a chart's crds/ folder, and these differ from the cluster's: ${names}. Apply them in a manifests stage.`,
  ];
}
