import { writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { withClient, type Client } from "../../kube/client.ts";
import { outcomeOf } from "../../kube/failure.ts";
import { typeOf } from "../../kube/object.ts";
import { canonical } from "../../lib/digest.ts";
import type { Engine, AttemptContext } from "../../model/engine.ts";
import { applyPlan, notApplied, readAftermath } from "./apply.ts";
import { fetchChart, type Chart } from "./chart.ts";
import { findHelm, mistake, type Helm, type Site } from "./cli.ts";
import { NOTHING } from "./pieces.ts";
import { planRelease, planUninstall, previewRelease, type SavedPlan } from "./plan.ts";
import { awaitRelease } from "./ready.ts";
import { isStuck, markFailed, readHistory } from "./release.ts";
import type { Inputs } from "./render.ts";
import { readValues } from "./values.ts";

const NO_PLAN = "There is no plan to work from: the last one failed, or none was made.";

export type HelmStage = Required<Omit<Engine, "outputs" | "withSets" | "untaint">>;

/** Helm renders and applies the release; Slipway compares, and waits. */
export function helmStage(site: Site): HelmStage {
  const { context, shell } = site;
  const { secrets } = context;
  let found: Helm | undefined;
  /** Fetched once, so that a version published meanwhile changes nothing. */
  let chart: Chart | undefined;
  let last: SavedPlan | undefined;

  const connected = <T>(attempt: AttemptContext, act: (client: Client) => Promise<T>) =>
    withClient(attempt, { shell, secrets }, act);
  const helmFor = async (attempt: AttemptContext): Promise<Helm> => ({
    ...(found ??= await findHelm(site, attempt)),
    attempt,
  });
  const inputsFor = async (attempt: AttemptContext): Promise<Inputs> => {
    const values = readValues(site);
    const helm = await helmFor(attempt);
    return { helm, values, chart: (chart ??= await fetchChart(helm)) };
  };

  return {
    init: (attempt) => outcomeOf(async () => void (await helmFor(attempt)), secrets),
    preview: (attempt) => outcomeOf(async () => previewRelease(await inputsFor(attempt)), secrets),

    plan({ destroy, replace, followsChanges }, attempt) {
      last = undefined;
      return connected(attempt, async (client) => {
        const plan = destroy
          ? await planUninstall(await helmFor(attempt), client)
          : await planRelease(await inputsFor(attempt), client, Boolean(followsChanges));
        const asked = replace.find((address) => plan.planned.addresses?.includes(address));
        if (asked) throw mistake(`Helm cannot replace ${asked} alone.`, "Delete it: the next plan creates it again.");
        last = plan;
        return plan.planned;
      });
    },

    async apply(attempt, onChange) {
      if (context.phase !== "apply")
        return notApplied({ summary: "A stage that was opened for planning cannot be applied." });
      return found && last ? applyPlan({ ...found, attempt }, last, onChange) : notApplied({ summary: NO_PLAN });
    },
    recoverApply: () => Promise.resolve(readAftermath(site)),
    ready: (attempt, onWaiting) => connected(attempt, (client) => awaitRelease(site, client, attempt, onWaiting)),

    unlock: (attempt) =>
      connected(attempt, async (client) => {
        const revision = (await readHistory(site, client, attempt)).last;
        if (revision && isStuck(revision)) await markFailed(site, client, attempt, revision);
      }),

    planFile() {
      if (!last) return Promise.reject(new Error(NO_PLAN));
      const { planned, rendering } = last;
      const path = join(context.scratch, "plan.json");
      const plan = {
        version: 1,
        changes: planned.changes.map(({ address, type, action }) => ({ address, type, action })),
        objects: rendering.objects.map(({ object }) => object),
        hooks: rendering.hooks.map(({ object }) => object),
      };
      writeFileSync(path, canonical(plan), { mode: 0o600 });
      return Promise.resolve(path);
    },

    rendered() {
      const { objects, hooks, texts } = last?.rendering ?? NOTHING;
      const holdSecrets = [...objects, ...hooks].filter(({ object }) => typeOf(object) === "Secret");
      const files = [...texts].map(([source, content]) => ({
        path: posix.normalize(`/${source}`).slice(1),
        content,
        sensitive: holdSecrets.some((one) => one.source === source) || secrets.foundIn(content),
      }));
      return Promise.resolve(files);
    },
  };
}
