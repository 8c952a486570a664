import type { Client } from "../../kube/client.ts";
import { unreadiness } from "../../kube/readiness.ts";
import { awaitReady } from "../../kube/wait.ts";
import type { AttemptContext } from "../../model/engine.ts";
import { poll } from "../../retry/poll.ts";
import { systemClock } from "../../system/clock.ts";
import type { Site } from "./cli.ts";
import { expires, placer, type Placed } from "./objects.ts";
import { readHistory } from "./release.ts";

/** Waits for what the release's record lists, since a plan's render may have made up other names. */
export async function awaitRelease(
  site: Site,
  client: Client,
  attempt: AttemptContext,
  onWaiting: (reason: string) => void,
): Promise<void> {
  const objects = (await readHistory(site, client, attempt)).base?.rendering.objects ?? [];
  const lasting = await placer(site, client)(objects.filter((one) => !expires(one)));
  await awaitReady(
    client,
    lasting.map(({ ref }) => ref),
    onWaiting,
  );

  // A Job that has expired is done, where any other object that is missing is waited for.
  const unfinished = async (before: Placed[] | undefined) => {
    if (before && client.signal.aborted) return before;
    const jobs = await placer(site, client)(objects.filter(expires));
    return jobs.filter(({ live }) => live && !live.metadata.deletionTimestamp && unreadiness(live));
  };
  const over = (jobs: Placed[]) => jobs.length === 0 || jobs.some(({ live }) => live && unreadiness(live)?.failed);
  let left: Placed[] | undefined;
  await poll({ clock: systemClock, signal: client.signal }, async () => (left = await unfinished(left)), over);
  await awaitReady(client, left?.map(({ ref }) => ref) ?? [], onWaiting);
}
