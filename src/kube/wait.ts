import type { Diagnostic } from "../model/diagnostic.ts";
import { poll } from "../retry/poll.ts";
import { systemClock } from "../system/clock.ts";
import type { Client } from "./client.ts";
import { diagnosticsOf, Failure, KubeError } from "./failure.ts";
import { listAll, readLive } from "./live.ts";
import { addressOf, dig, isJson, textAt, typeOf, type KubeObject, type Ref } from "./object.ts";
import { podUnreadiness, unreadiness, type Unready } from "./readiness.ts";

/** Only so many objects are named, and have their pods looked at. */
const NAMED = 20;

export interface Awaited extends Ref {
  /** Where it differs from `addressOf`. */
  address?: string;
  /** It removes itself when it is done. */
  mayBeGone?: boolean;
}

interface Waiting extends Unready {
  ref: Awaited;
}

/** Kinds that have no status. They are ready once they are applied. */
const INERT = /^(?:ConfigMap|Secret|ServiceAccount|(?:Cluster)?Role(?:Binding)?|NetworkPolicy|LimitRange)$/;

/**
 * Polls until all the objects are ready. It throws a `Failure` as soon as one has failed for good, or, of the class
 * "timeout", when the client's signal aborts.
 */
export async function awaitReady(client: Client, refs: Awaited[], onWaiting: (reason: string) => void): Promise<void> {
  const all = refs.filter((ref) => !INERT.test(typeOf(ref)));
  let waiting: Waiting[] = all.map((ref) => ({ ref, reason: "it has not been read yet" }));
  let trouble: string | undefined;
  let told = "";

  const look = async () => {
    try {
      const some = waiting.length < all.length;
      waiting = await unreadyAmong(
        client,
        waiting.map(({ ref }) => ref),
      ).then((left) => (left.length === 0 && some ? unreadyAmong(client, all) : left));
      trouble = undefined;
    } catch (error) {
      if (client.signal.aborted) return;
      // An API server that is being upgraded comes and goes.
      if (!(error instanceof KubeError) || diagnosticsOf(error)[0]?.class !== "transient") throw error;
      trouble = error.message;
    }
    const [first] = waiting;
    const others = waiting.length > 1 ? ` (and ${waiting.length - 1} more)` : "";
    const words = first ? `${nameOf(first.ref)}: ${trouble ?? first.reason}${others}` : told;
    if (words !== told) onWaiting((told = words));
  };
  const settled = () => waiting.length === 0 || waiting.some(({ failed }) => failed);
  await poll({ clock: systemClock, signal: client.signal, longestMs: 2000 }, look, settled);
  if (waiting.length === 0) return;

  const broken = waiting.filter(({ failed }) => failed);
  const diagnostics = (broken.length > 0 ? broken : waiting)
    .slice(0, NAMED)
    .map(({ ref, reason, failed }): Diagnostic => ({
      summary: `${nameOf(ref)} ${failed ? "has failed" : "is not ready"}: ${reason}`,
      address: nameOf(ref),
      class: failed ? "permanent" : "timeout",
      ...(trouble && { detail: trouble }),
    }));
  const more = broken.length > 0 ? 0 : waiting.length - NAMED;
  if (more > 0) diagnostics.push({ summary: `${more} more are not ready.`, class: "timeout" });
  throw new Failure(diagnostics);
}

function nameOf(ref: Awaited): string {
  return ref.address ?? addressOf(ref);
}

async function unreadyAmong(client: Client, refs: Awaited[]): Promise<Waiting[]> {
  const objects = await readLive(client, refs);
  let unreadyCount = 0;
  const looks = refs.map(async (ref, index): Promise<Waiting[]> => {
    const object = objects[index];
    if (!object) return ref.mayBeGone ? [] : [{ ref, reason: "it does not exist" }];
    const unready = unreadiness(object);
    if (!unready || (await bindsLater(client, object))) return [];
    const pod = unreadyCount++ < NAMED ? await podTrouble(client, object) : undefined;
    return [{ ref, ...unready, ...(pod && { reason: `${unready.reason}; ${pod}` }) }];
  });
  return (await Promise.all(looks)).flat();
}

/** Such a claim stays pending until a pod uses it, and then that pod is what is waited for. */
async function bindsLater(client: Client, object: KubeObject): Promise<boolean> {
  const name = textAt(object, "spec.storageClassName");
  if (typeOf(object) !== "PersistentVolumeClaim" || !name || textAt(object, "status.phase") !== "Pending") return false;
  const storage = await client.get(`/apis/storage.k8s.io/v1/storageclasses/${name}`).catch(unlessForbidden);
  return textAt(storage, "volumeBindingMode") === "WaitForFirstConsumer";
}

/** A workload only counts its pods. They know why. */
async function podTrouble(client: Client, workload: KubeObject): Promise<string | undefined> {
  const labels = dig(workload, "spec.selector.matchLabels");
  if (!/^(?:Deployment|(?:Stateful|Daemon|Replica)Set|Job)$/.test(typeOf(workload)) || !isJson(labels))
    return undefined;
  const selector = Object.entries(labels).map(([key, value]) => `${key}=${String(value)}`);
  const path = `/api/v1/namespaces/${workload.metadata.namespace}/pods`;
  for (const pod of (await listAll(client, path, selector.join()).catch(unlessForbidden)) ?? []) {
    const unready = !pod.metadata.deletionTimestamp && podUnreadiness(pod);
    if (unready) return `pod ${pod.metadata.name}: ${unready.reason}`;
  }
  return undefined;
}

function unlessForbidden(error: unknown): undefined {
  if (error instanceof KubeError && error.forbidden) return undefined;
  throw error;
}
