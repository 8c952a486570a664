import type { KubeClient } from "../../kube/client.ts";
import { isSelfDeletingJob } from "../../kube/jobs.ts";
import { waitUntilReady } from "../../kube/wait.ts";
import type { AttemptContext } from "../../model/engine.ts";
import { fetchReleaseHistory } from "./history.ts";
import { createObjectLocator } from "./locate.ts";
import type { HelmStage } from "./stage.ts";

/** Waits for the objects in Helm's record of the release, since the plan's render may have generated other names. */
export async function waitForRelease(
  stage: HelmStage,
  client: KubeClient,
  attempt: AttemptContext,
  onWaiting: (reason: string) => void,
): Promise<void> {
  const objects = (await fetchReleaseHistory(stage, client, attempt)).base?.rendering.objects ?? [];
  const located = await createObjectLocator(stage, client)(objects);
  const awaited = located.map(({ ref, object }) => ({ ...ref, mayBeGone: isSelfDeletingJob(object) }));
  await waitUntilReady(client, awaited, onWaiting, { timeoutMs: attempt.timeoutMs, secrets: stage.context.secrets });
}
