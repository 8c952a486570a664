import { posix } from "node:path";
import { withKubeClient, type KubeClient } from "../../kube/client.ts";
import { catchAsOutcome, permanentError } from "../../kube/errors.ts";
import { NO_SAVED_PLAN, OPENED_FOR_PLANNING } from "../../kube/messages.ts";
import { qualifiedKind } from "../../kube/object.ts";
import { writeKubePlanJson } from "../../kube/plan-json.ts";
import type { AttemptContext } from "../../model/engine.ts";
import type { LoadedEngine } from "../lazy.ts";
import { applyHelmPlan, failedBeforeHelm, forgetHelmApply, recoverHelmApply } from "./apply.ts";
import { fetchChart, type FetchedChart } from "./chart.ts";
import { findHelm, type HelmCli } from "./cli.ts";
import { fetchReleaseHistory, isReleaseStuck, markRevisionFailed } from "./history.ts";
import { planRelease, planUninstall, previewRelease, type HelmPlan } from "./plan.ts";
import type { ReleaseInputs } from "./render.ts";
import { EMPTY_RENDER } from "./rendered-objects.ts";
import type { HelmStage } from "./stage.ts";
import { readReleaseValues } from "./values.ts";
import { waitForRelease } from "./wait.ts";

/** Helm renders and applies the release; Slipway compares, and waits. */
export function loadHelmEngine(stage: HelmStage): Required<LoadedEngine> {
  const { context, shell } = stage;
  const { secrets } = context;
  let cli: HelmCli | undefined;
  /** Fetched once, so that a version published meanwhile changes nothing. */
  let chart: FetchedChart | undefined;
  let lastPlan: HelmPlan | undefined;

  const connect = <T>(attempt: AttemptContext, act: (client: KubeClient) => Promise<T>) =>
    withKubeClient(attempt, { shell, secrets }, act);
  const getHelm = async (attempt: AttemptContext): Promise<HelmCli> => ({
    ...(cli ??= await findHelm(stage, attempt)),
    attempt,
  });
  const loadInputs = async (attempt: AttemptContext): Promise<ReleaseInputs> => {
    const values = readReleaseValues(stage);
    const helm = await getHelm(attempt);
    return { helm, values, chart: (chart ??= await fetchChart(helm)) };
  };

  return {
    init: (attempt) => catchAsOutcome(async () => void (await getHelm(attempt)), secrets),
    preview: (attempt) => catchAsOutcome(async () => previewRelease(await loadInputs(attempt)), secrets),

    plan({ destroy, replace, followsChanges }, attempt) {
      lastPlan = undefined;
      forgetHelmApply(stage);
      return connect(attempt, async (client) => {
        const plan = destroy
          ? await planUninstall(await getHelm(attempt), client)
          : await planRelease(await loadInputs(attempt), client, Boolean(followsChanges));
        const requested = replace.find((address) => plan.planned.addresses?.includes(address));
        if (requested)
          throw permanentError(
            `Helm cannot replace the single object ${requested}.`,
            "Delete it: the next plan creates it again.",
          );
        lastPlan = plan;
        return plan.planned;
      });
    },

    async apply(attempt, onChange) {
      if (context.phase !== "apply") return failedBeforeHelm({ summary: OPENED_FOR_PLANNING });
      return cli && lastPlan
        ? applyHelmPlan({ ...cli, attempt }, lastPlan, onChange)
        : failedBeforeHelm({ summary: NO_SAVED_PLAN });
    },
    recoverApply: () => Promise.resolve(recoverHelmApply(stage)),
    ready: (attempt, onWaiting) => connect(attempt, (client) => waitForRelease(stage, client, attempt, onWaiting)),

    unlock: (attempt) =>
      connect(attempt, async (client) => {
        const revision = (await fetchReleaseHistory(stage, client, attempt)).last;
        if (revision && isReleaseStuck(revision)) await markRevisionFailed(stage, client, attempt, revision);
      }),

    planFile() {
      if (!lastPlan) return Promise.reject(new Error(NO_SAVED_PLAN));
      const { planned, rendering, live, wanted } = lastPlan;
      return writeKubePlanJson(context.scratch, {
        engine: "helm",
        changes: planned.changes.map((change) => ({
          change,
          live: live.get(change.address),
          wanted: wanted.get(change.address),
        })),
        objects: rendering.objects.map(({ object }) => object),
        hooks: rendering.hooks.map(({ object }) => object),
      });
    },

    rendered() {
      const { objects, hooks, texts } = lastPlan?.rendering ?? EMPTY_RENDER;
      const secretObjects = [...objects, ...hooks].filter(({ object }) => qualifiedKind(object) === "Secret");
      const files = [...texts].map(([source, content]) => ({
        path: posix.normalize(`/${source}`).slice(1),
        content,
        sensitive: secretObjects.some((one) => one.source === source) || secrets.foundIn(content),
      }));
      return Promise.resolve(files);
    },
  };
}
