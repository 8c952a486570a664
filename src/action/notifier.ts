import { runner, type WorkflowJob } from "../github/runner.ts";
import type { Clock } from "../model/clock.ts";
import type { Notice, Notifier } from "../model/notice.ts";
import { slackText } from "../report/notice.ts";
import { plural } from "../report/phrases.ts";
import type { ProxyEnv } from "../system/proxy.ts";
import { openWebhook, parseWebhookUrl } from "../system/webhook.ts";

/** Whatever is wrong with `notify-url` is a warning, because it must never keep a cluster from being applied. */
export function openNotifier(notifyUrl: string, job: WorkflowJob, env: ProxyEnv, clock: Clock): Notifier | undefined {
  const target = parseWebhookUrl(notifyUrl);
  if (!target) {
    runner.warn("The input notify-url is not a URL, so nobody is notified. Give the webhook's whole https:// address.");
    return undefined;
  }
  const webhook = openWebhook(target, env, clock);
  const post = async (notice: Notice) => {
    const { event, cluster, thread } = notice;
    const url = thread ? `${job.repoUrl}/${thread.kind === "pull" ? "pull" : "issues"}/${thread.number}` : job.url;
    const failure = await webhook.post({ text: slackText(notice, url), event, cluster, url });
    return failure ? [{ notice, ...failure }] : [];
  };
  const posts: ReturnType<typeof post>[] = [];
  return {
    send: (notice) => void posts.push(post(notice)),
    async finish() {
      await webhook.close();
      const failures = (await Promise.all(posts.splice(0))).flat();
      for (const why of new Set(failures.map((one) => one.why))) {
        const count = plural(failures.filter((one) => one.why === why).length, "message");
        runner.warn(`The webhook of notify-url did not confirm ${count}: ${why}.`);
      }
      return failures.filter(({ mayHaveArrived }) => !mayHaveArrived).map(({ notice }) => notice);
    },
  };
}
