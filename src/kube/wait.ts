import { poll } from "../retry/poll.ts";
import { systemClock } from "../system/clock.ts";
import type { KubeClient } from "./client.ts";
import { DiagnosticsError, ignoreForbidden, KubeError, toDiagnostics } from "./errors.ts";
import { textAt } from "./json.ts";
import { fetchLiveObjects } from "./live.ts";
import { objectAddress, qualifiedKind, type KubeObject, type ObjectRef } from "./object.ts";
import { whyNotReady } from "./readiness.ts";
import { PodWatch, type ObservedObject, type UnreadyObject, type WatchOptions } from "./watch.ts";

export interface AwaitedObject extends ObjectRef {
  /** The address to report, if it differs from `objectAddress`. */
  address?: string;
  /** It deletes itself when it finishes, so being absent counts as ready. */
  mayBeGone?: boolean;
}

/** Kinds that have no status. They are ready once they are applied. */
const STATUSLESS_KINDS = /^(?:ConfigMap|Secret|ServiceAccount|(?:Cluster)?Role(?:Binding)?|NetworkPolicy|LimitRange)$/;

/**
 * Polls until all the objects are ready. Throws a `DiagnosticsError` as soon as one has failed or cannot become ready,
 * or with the class "timeout" when the client's signal aborts.
 */
export async function waitUntilReady(
  client: KubeClient,
  refs: AwaitedObject[],
  onWaiting: (reason: string) => void,
  options: WatchOptions,
): Promise<void> {
  const all = refs.filter((ref) => !STATUSLESS_KINDS.test(qualifiedKind(ref)));
  const watch = new PodWatch(client, options);
  const findUnready = async (some: AwaitedObject[]) => watch.check(await observe(client, some));
  let waiting: UnreadyObject[] = all.map((ref) => ({ address: nameOf(ref), reason: "it has not been read yet" }));
  let lastError: string | undefined;
  let lastReported = "";

  const check = async () => {
    try {
      const addresses = new Set(waiting.map(({ address }) => address));
      const left = await findUnready(all.filter((ref) => addresses.has(nameOf(ref))));
      waiting = left.length === 0 && addresses.size < all.length ? await findUnready(all) : left;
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
    const progress = first ? `${first.address}: ${lastError ?? first.reason}${others}` : lastReported;
    if (progress !== lastReported) onWaiting((lastReported = progress));
  };
  const isOver = () => waiting.length === 0 || waiting.some(({ failed }) => failed);
  await poll({ clock: systemClock, signal: client.signal, longestMs: 2000 }, check, isOver);
  if (waiting.length === 0) return;

  const diagnostics = await watch.explain(waiting);
  throw new DiagnosticsError(diagnostics.map((one) => ({ ...one, ...(lastError && { detail: lastError }) })));
}

function nameOf(ref: AwaitedObject): string {
  return ref.address ?? objectAddress(ref);
}

async function observe(client: KubeClient, refs: AwaitedObject[]): Promise<ObservedObject[]> {
  const objects = await fetchLiveObjects(client, refs);
  const observed = refs.map(async (ref, index): Promise<ObservedObject> => {
    const [address, object] = [nameOf(ref), objects[index]];
    if (ref.mayBeGone && (!object || object.metadata.deletionTimestamp)) return { address };
    if (!object) return { address, notReady: { reason: "it does not exist" } };
    return {
      address,
      object,
      notReady: (await waitsForFirstConsumer(client, object)) ? undefined : whyNotReady(object),
    };
  });
  return Promise.all(observed);
}

/** Such a PersistentVolumeClaim stays Pending until a pod uses it, so the wait is for that pod instead. */
async function waitsForFirstConsumer(client: KubeClient, object: KubeObject): Promise<boolean> {
  const name = textAt(object, "spec.storageClassName");
  if (qualifiedKind(object) !== "PersistentVolumeClaim" || !name || textAt(object, "status.phase") !== "Pending")
    return false;
  const storage = await client.get(`/apis/storage.k8s.io/v1/storageclasses/${name}`).catch(ignoreForbidden);
  return textAt(storage, "volumeBindingMode") === "WaitForFirstConsumer";
}
