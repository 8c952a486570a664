import { writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { withClient, type Client } from "../../kube/client.ts";
import { outcomeOf } from "../../kube/failure.ts";
import { typeOf } from "../../kube/object.ts";
import { canonical } from "../../model/digest.ts";
import type { Engine, Try } from "../../model/engine.ts";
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

  const connected = <T>(bounds: Try, act: (client: Client) => Promise<T>) =>
    withClient(bounds, { shell, secrets }, act);
  const helmFor = async (bounds: Try): Promise<Helm> => ({ ...(found ??= await findHelm(site, bounds)), bounds });
  const inputsFor = async (bounds: Try): Promise<Inputs> => {
    const values = readValues(site);
    const helm = await helmFor(bounds);
    return { helm, values, chart: (chart ??= await fetchChart(helm)) };
  };

  return {
    init: (bounds) => outcomeOf(async () => void (await helmFor(bounds)), secrets),
    preview: (bounds) => outcomeOf(async () => previewRelease(await inputsFor(bounds)), secrets),

    plan({ destroy, replace, followsChanges }, bounds) {
      last = undefined;
      return connected(bounds, async (client) => {
        const plan = destroy
          ? await planUninstall(await helmFor(bounds), client)
          : await planRelease(await inputsFor(bounds), client, Boolean(followsChanges));
        const asked = replace.find((address) => plan.planned.addresses?.includes(address));
        if (asked) throw mistake(`Helm cannot replace ${asked} alone.`, "Delete it: the next plan creates it again.");
        last = plan;
        return plan.planned;
      });
    },

    async apply(bounds, onChange) {
      if (context.phase !== "apply")
        return notApplied({ summary: "A stage that was opened for planning cannot be applied." });
      return found && last ? applyPlan({ ...found, bounds }, last, onChange) : notApplied({ summary: NO_PLAN });
    },
    aftermath: () => Promise.resolve(readAftermath(site)),
    ready: (bounds, onWaiting) => connected(bounds, (client) => awaitRelease(site, client, bounds, onWaiting)),

    unlock: (bounds) =>
      connected(bounds, async (client) => {
        const revision = (await readHistory(site, client, bounds)).last;
        if (revision && isStuck(revision)) await markFailed(site, client, bounds, revision);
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
