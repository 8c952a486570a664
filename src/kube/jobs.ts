import { numberAt } from "./json.ts";
import { qualifiedKind, type KubeObject } from "./object.ts";

/** Kubernetes deletes such a Job after it finishes, so its absence is not drift, and no reason to run it again. */
export function isSelfDeletingJob(object: KubeObject): boolean {
  return qualifiedKind(object) === "Job" && numberAt(object, "spec.ttlSecondsAfterFinished") !== undefined;
}
