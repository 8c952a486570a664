import { comparableFields } from "../../kube/changes.ts";
import { abbreviateList } from "../../kube/messages.ts";
import { projectOntoDeclared } from "../../kube/projection.ts";
import { liveSatisfies } from "./compare.ts";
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

export function crdNotes(crds: LocatedObject[], { context: { secrets } }: HelmStage): string[] {
  const outdated = crds.filter(({ ref, object, live }) => {
    return (
      !live ||
      !liveSatisfies(
        comparableFields(ref, object, secrets),
        comparableFields(ref, projectOntoDeclared(live, object, ""), secrets),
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
