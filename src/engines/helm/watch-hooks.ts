import { withKubeClient, type KubeClient } from "../../kube/client.ts";
import { textAt } from "../../kube/json.ts";
import { listObjects } from "../../kube/live.ts";
import { objectAddress, type KubeObject } from "../../kube/object.ts";
import { hasPods } from "../../kube/pods.ts";
import { whyNotReady } from "../../kube/readiness.ts";
import { PodWatch, type ObservedObject, type UnreadyObject } from "../../kube/watch.ts";
import type { Diagnostic } from "../../model/diagnostic.ts";
import type { Exit } from "../../model/shell.ts";
import { poll } from "../../retry/poll.ts";
import { systemClock } from "../../system/clock.ts";
import type { HelmCli } from "./cli.ts";
import { fetchReleaseHistory, isReleaseStuck, type ReleaseRevision } from "./history.ts";
import { createObjectLocator, type LocatedObject, type ObjectLocator } from "./locate.ts";
import type { HelmPlan } from "./plan.ts";
import { hookEventsOf } from "./rendered-objects.ts";

const LAST_LOOK_MS = 30_000;

export interface WatchedHelm {
  exit: Exit;
  /** Helm was interrupted, because what it waited for could never come. */
  interrupted: boolean;
  /** What had failed or was not ready when Helm failed. */
  unready: Diagnostic[];
}

/** Runs Helm. It waits for its hooks without looking at their pods, so this does that meanwhile. */
export async function watchHooks(
  helm: HelmCli,
  plan: HelmPlan,
  run: (helm: HelmCli) => Promise<Exit>,
): Promise<WatchedHelm> {
  if (!plan.planned.hooks.some((hook) => /^(?:Job|Pod) /.test(hook)))
    return { exit: await run(helm), interrupted: false, unready: [] };
  const { attempt, shell, context } = helm;
  const [interrupt, helmEnded, disconnect] = [new AbortController(), new AbortController(), new AbortController()];
  const access = { shell, secrets: context.secrets };
  const watching = withKubeClient({ ...attempt, signal: disconnect.signal }, access, async (client) => {
    const watch = new PodWatch(client, { timeoutMs: attempt.timeoutMs, secrets: context.secrets });
    const observe = createHookObserver(helm, client, plan);
    let unready: UnreadyObject[] = [];
    // Helm's own result must not depend on what may be read beside it.
    const look = () =>
      observe()
        .then((observed) => watch.check(observed))
        .catch(() => unready);
    const isStuck = () => unready.some(({ fix }) => fix);
    const polling = { clock: systemClock, signal: helmEnded.signal, firstMs: 500, longestMs: 1000 };
    await poll(polling, async () => (unready = await look()), isStuck);
    if (isStuck()) interrupt.abort();
    else if (disconnect.signal.aborted) return [];
    // By its delete policy, a hook that has failed may be gone by now.
    const last = isStuck() ? unready : await look();
    return watch.explain(last.length > 0 ? last : unready);
  }).catch(() => undefined);

  const signal = AbortSignal.any([attempt.signal, interrupt.signal]);
  let exit: Exit | undefined;
  try {
    exit = await run({ ...helm, attempt: { ...attempt, signal } });
  } finally {
    helmEnded.abort();
    if (!exit || exit.code === 0) disconnect.abort();
  }
  const cancelTimer = systemClock.after(LAST_LOOK_MS, () => disconnect.abort());
  const seen = await watching.finally(cancelTimer);
  return { exit, interrupted: interrupt.signal.aborted, unready: seen?.ok ? seen.value : [] };
}

/** Gives the unfinished hooks of this run of Helm and, once it has applied them, the workloads that are not ready. */
function createHookObserver(helm: HelmCli, client: KubeClient, plan: HelmPlan): () => Promise<ObservedObject[]> {
  const locate = createObjectLocator(helm, client);
  const action = plan.command?.[0] === "uninstall" ? "delete" : plan.command?.[0];
  let revision: ReleaseRevision | undefined;
  return async () => {
    revision ??= await findRunningRevision(helm, client, plan);
    if (!revision) return [];
    const { rendering, record } = revision;
    const runs = (object: KubeObject, when: string) => hookEventsOf(object).includes(`${when}-${action}`);
    const declared = rendering.hooks.filter(
      ({ object }) => /^(?:Job|Pod)$/.test(object.kind) && (runs(object, "pre") || runs(object, "post")),
    );
    const createdAt = (object: KubeObject) => textAt(object, "metadata.creationTimestamp") ?? "";
    // An earlier revision's hook stays until its turn comes again.
    const hooks = (await Promise.all((await locate(declared)).map((hook) => findLiveHooks(client, hook))))
      .flat()
      .filter((live) => createdAt(live) >= createdAt(record) && !live.metadata.deletionTimestamp)
      .flatMap((live) => observeUnready(live, live.kind === "Pod" && textAt(live, "status.phase") !== "Succeeded"));
    const isApplied = action !== "delete" && hooks.some(({ object }) => object && !runs(object, "pre"));
    return isApplied ? [...hooks, ...(await observeWorkloads(locate, revision))] : hooks;
  };
}

/** Helm stores the revision before it runs a hook. Only that has the names that this render generated. */
async function findRunningRevision(helm: HelmCli, client: KubeClient, plan: HelmPlan) {
  const { last, historyVersion } = await fetchReleaseHistory(helm, client, helm.attempt);
  const isNew = historyVersion !== plan.historyVersion && last?.status !== "superseded";
  return last && (isNew || isReleaseStuck(last)) ? last : undefined;
}

async function findLiveHooks(client: KubeClient, { object, ref, live }: LocatedObject): Promise<KubeObject[]> {
  const prefix = textAt(object, "metadata.generateName");
  if (live ?? !prefix) return live ? [live] : [];
  const [api, plural] = ref.kind === "Job" ? ["/apis/batch/v1", "jobs"] : ["/api/v1", "pods"];
  return (await listObjects(client, `${api}/namespaces/${ref.namespace}/${plural}`))
    .filter((one) => textAt(one, "metadata.generateName") === prefix)
    .map((one) => ({ ...one, apiVersion: ref.apiVersion, kind: ref.kind }));
}

async function observeWorkloads(locate: ObjectLocator, { rendering }: ReleaseRevision): Promise<ObservedObject[]> {
  const located = await locate(rendering.objects.filter(({ object }) => hasPods(object)));
  return located.flatMap(({ live }) => (live ? observeUnready(live, false) : []));
}

function observeUnready(object: KubeObject, isUnfinished: boolean): ObservedObject[] {
  const notReady = whyNotReady(object) ?? (isUnfinished ? { reason: "it is still running" } : undefined);
  return notReady ? [{ address: objectAddress({ ...object, ...object.metadata }), object, notReady }] : [];
}
