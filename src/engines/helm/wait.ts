import type { KubeClient } from "../../kube/client.ts";
import { isSelfDeletingJob } from "../../kube/jobs.ts";
import { whyNotReady } from "../../kube/readiness.ts";
import { waitUntilReady } from "../../kube/wait.ts";
import type { AttemptContext } from "../../model/engine.ts";
import { poll } from "../../retry/poll.ts";
import { systemClock } from "../../system/clock.ts";
import { fetchReleaseHistory } from "./history.ts";
import { createObjectLocator, type LocatedObject } from "./locate.ts";
import type { HelmStage } from "./stage.ts";

/** Waits for the objects in Helm's record of the release, since the plan's render may have generated other names. */
export async function waitForRelease(
  stage: HelmStage,
  client: KubeClient,
  attempt: AttemptContext,
  onWaiting: (reason: string) => void,
): Promise<void> {
  const objects = (await fetchReleaseHistory(stage, client, attempt)).base?.rendering.objects ?? [];
  const permanent = await createObjectLocator(stage, client)(objects.filter((one) => !isSelfDeletingJob(one.object)));
  await waitUntilReady(
    client,
    permanent.map(({ ref }) => ref),
    onWaiting,
  );

  // A missing Job with a TTL has finished, whereas any other missing object is waited for.
  const fetchUnfinishedJobs = async (before: LocatedObject[] | undefined) => {
    if (before && client.signal.aborted) return before;
    const jobs = await createObjectLocator(stage, client)(objects.filter((one) => isSelfDeletingJob(one.object)));
    return jobs.filter(({ live }) => live && !live.metadata.deletionTimestamp && whyNotReady(live));
  };
  const isOver = (jobs: LocatedObject[]) =>
    jobs.length === 0 || jobs.some(({ live }) => live && whyNotReady(live)?.failed);
  let left: LocatedObject[] | undefined;
  await poll(
    { clock: systemClock, signal: client.signal },
    async () => (left = await fetchUnfinishedJobs(left)),
    isOver,
  );
  await waitUntilReady(client, left?.map(({ ref }) => ref) ?? [], onWaiting);
}
