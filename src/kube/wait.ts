import type { Diagnostic } from "../model/diagnostic.ts";
import { poll } from "../retry/poll.ts";
import { systemClock } from "../system/clock.ts";
import type { KubeClient } from "./client.ts";
import { DiagnosticsError, ignoreForbidden, KubeError, toDiagnostics } from "./errors.ts";
import { fieldAt, isJsonMap, textAt } from "./json.ts";
import { fetchLiveObjects, listObjects } from "./live.ts";
import { objectAddress, qualifiedKind, type KubeObject, type ObjectRef } from "./object.ts";
import { whyNotReady, whyPodNotReady } from "./readiness.ts";
import type { NotReady } from "./status.ts";

/** At most this many objects are reported by name and have their pods inspected. */
const MAX_REPORTED = 20;

export interface AwaitedObject extends ObjectRef {
  /** The address to report, if it differs from `objectAddress`. */
  address?: string;
  /** It deletes itself when it finishes, so being absent counts as ready. */
  mayBeGone?: boolean;
}

interface PendingObject extends NotReady {
  ref: AwaitedObject;
}

/** Kinds that have no status. They are ready once they are applied. */
const STATUSLESS_KINDS = /^(?:ConfigMap|Secret|ServiceAccount|(?:Cluster)?Role(?:Binding)?|NetworkPolicy|LimitRange)$/;

/**
 * Polls until all the objects are ready. Throws a `DiagnosticsError` as soon as one has failed permanently, or with the
 * class "timeout" when the client's signal aborts.
 */
export async function waitUntilReady(
  client: KubeClient,
  refs: AwaitedObject[],
  onWaiting: (reason: string) => void,
): Promise<void> {
  const all = refs.filter((ref) => !STATUSLESS_KINDS.test(qualifiedKind(ref)));
  let waiting: PendingObject[] = all.map((ref) => ({ ref, reason: "it has not been read yet" }));
  let lastError: string | undefined;
  let lastReported = "";

  const check = async () => {
    try {
      const isSubset = waiting.length < all.length;
      waiting = await findPending(
        client,
        waiting.map(({ ref }) => ref),
      ).then((left) => (left.length === 0 && isSubset ? findPending(client, all) : left));
      lastError = undefined;
    } catch (error) {
      if (client.signal.aborted) return;
      // An API server that is being upgraded is unavailable at times. Only a new attempt brings a new token.
      if (!(error instanceof KubeError) || error.status === 401 || toDiagnostics(error)[0]?.class !== "transient")
        throw error;
      lastError = error.message;
    }
    const [first] = waiting;
    const others = waiting.length > 1 ? ` (and ${waiting.length - 1} more)` : "";
    const progress = first ? `${nameOf(first.ref)}: ${lastError ?? first.reason}${others}` : lastReported;
    if (progress !== lastReported) onWaiting((lastReported = progress));
  };
  const isOver = () => waiting.length === 0 || waiting.some(({ failed }) => failed);
  await poll({ clock: systemClock, signal: client.signal, longestMs: 2000 }, check, isOver);
  if (waiting.length === 0) return;

  const broken = waiting.filter(({ failed }) => failed);
  const diagnostics = (broken.length > 0 ? broken : waiting)
    .slice(0, MAX_REPORTED)
    .map(({ ref, reason, failed }): Diagnostic => ({
      summary: `${nameOf(ref)} ${failed ? "has failed" : "is not ready"}: ${reason}`,
      address: nameOf(ref),
      class: failed ? "permanent" : "timeout",
      ...(lastError && { detail: lastError }),
    }));
  const more = broken.length > 0 ? 0 : waiting.length - MAX_REPORTED;
  if (more > 0) diagnostics.push({ summary: `${more} more are not ready.`, class: "timeout" });
  throw new DiagnosticsError(diagnostics);
}

function nameOf(ref: AwaitedObject): string {
  return ref.address ?? objectAddress(ref);
}

async function findPending(client: KubeClient, refs: AwaitedObject[]): Promise<PendingObject[]> {
  const objects = await fetchLiveObjects(client, refs);
  let unreadyCount = 0;
  const checks = refs.map(async (ref, index): Promise<PendingObject[]> => {
    const object = objects[index];
    if (!object) return ref.mayBeGone ? [] : [{ ref, reason: "it does not exist" }];
    const unready = whyNotReady(object);
    if (!unready || (await waitsForFirstConsumer(client, object))) return [];
    const pod = unreadyCount++ < MAX_REPORTED ? await describeUnreadyPod(client, object) : undefined;
    return [{ ref, ...unready, ...(pod && { reason: `${unready.reason}; ${pod}` }) }];
  });
  return (await Promise.all(checks)).flat();
}

/** Such a PersistentVolumeClaim stays Pending until a pod uses it, so the wait is for that pod instead. */
async function waitsForFirstConsumer(client: KubeClient, object: KubeObject): Promise<boolean> {
  const name = textAt(object, "spec.storageClassName");
  if (qualifiedKind(object) !== "PersistentVolumeClaim" || !name || textAt(object, "status.phase") !== "Pending")
    return false;
  const storage = await client.get(`/apis/storage.k8s.io/v1/storageclasses/${name}`).catch(ignoreForbidden);
  return textAt(storage, "volumeBindingMode") === "WaitForFirstConsumer";
}

/** A workload's status has only counts. The reason is in its pods. */
async function describeUnreadyPod(client: KubeClient, workload: KubeObject): Promise<string | undefined> {
  const labels = fieldAt(workload, "spec.selector.matchLabels");
  if (!/^(?:Deployment|(?:Stateful|Daemon|Replica)Set|Job)$/.test(qualifiedKind(workload)) || !isJsonMap(labels))
    return undefined;
  const selector = Object.entries(labels).map(([key, value]) => `${key}=${String(value)}`);
  const path = `/api/v1/namespaces/${workload.metadata.namespace}/pods`;
  for (const pod of (await listObjects(client, path, selector.join()).catch(ignoreForbidden)) ?? []) {
    const unready = !pod.metadata.deletionTimestamp && whyPodNotReady(pod);
    if (unready) return `pod ${pod.metadata.name}: ${unready.reason}`;
  }
  return undefined;
}
