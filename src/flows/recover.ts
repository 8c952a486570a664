import { interrupted } from "../apply/converge-cluster.ts";
import { recordApply } from "../apply/converge-stage.ts";
import { custodyOf, type Custody } from "../apply/custody.ts";
import { freshPlan } from "../apply/fresh-plan.ts";
import { abandoned } from "../apply/journal.ts";
import { carriedOver } from "../gate/pins.ts";
import type { Books, ClusterRecord } from "../model/ledger.ts";
import { bareResult } from "../model/result.ts";
import { inputsAt } from "../plan/edits.ts";
import { atSite } from "../plan/site.ts";
import { concluded, courseOf, type Applied } from "./apply.ts";
import type { Hub } from "./hub.ts";
import { report, type Report } from "./report.ts";
import { keeperOf, notePath, type Note } from "./run-apply.ts";
import { routing, type Done } from "./work.ts";

/**
 * The post step, once the engines of the dead main step have ended: it journals what they did, keeps the assets and
 * unlocks. What is left stays due.
 */
export async function recover(hub: Hub): Promise<Report> {
  const finished = await Promise.all(
    lockedBy(hub.job, await hub.ledger.read()).map(async (record): Promise<Done> => {
      const { name, threads } = record;
      const custody = custodyOf(hub.ledger, record);
      const { result, learnt } = await salvage(hub, custody).catch((error: unknown) => ({
        result: interrupted(name, error),
        learnt: {},
      }));
      await custody.release(`Unlock ${name}: cancelled`, (known) => ({ record: abandoned({ ...known, ...learnt }) }));
      return { result, seats: [], also: threads };
    }),
  );
  return report(hub, routing(), finished);
}

function lockedBy(job: string, books: Books): ClusterRecord[] {
  return books.clusterNames().flatMap((name) => {
    try {
      const record = books.cluster(name);
      return record?.lock?.token === job ? [record] : [];
    } catch {
      // A record that cannot be read was not locked by this job.
      return [];
    }
  });
}

async function salvage(hub: Hub, custody: Custody): Promise<Applied> {
  const { host, repo } = hub;
  const { name, inFlight, unfinished, pins } = custody.record;
  const cancelled = bareResult(name, "postponed", { postponed: { why: "cancelled" } });
  const stored = await host.disk.read(notePath(hub, name));
  if (!stored || !unfinished) return { result: cancelled, learnt: {} };
  const { root, commit } = JSON.parse(new TextDecoder().decode(stored)) as Note;
  const { cluster } = await inputsAt(await repo.tree(commit), name);
  if (!cluster) return { result: cancelled, learnt: {} };

  return atSite({ host, cluster, root, phase: "apply", pins: carriedOver(pins) }, async (site) => {
    const course = { ...courseOf(custody), applied: true };
    const flying = site.stages.find(({ stage }) => stage.name === inFlight?.stage);
    const report = await flying?.engine.aftermath?.();
    if (flying && report) {
      flying.result.changes = (inFlight?.changes ?? []).map(({ address, action }) => ({
        address,
        action,
        protected: false,
      }));
      await recordApply(flying, course, report);
    } else if (inFlight) await custody.update(`Record the end of ${name}`, (record) => ({ record: abandoned(record) }));

    // The secrets died with the main step. Planning the stages that it reached finds them again.
    const last = inFlight?.stage ?? custody.record.journal.at(-1)?.stage;
    let sealAll = false;
    for (const run of site.stages.slice(0, site.stages.findIndex(({ stage }) => stage.name === last) + 1)) {
      const fresh = course.unsaved ? undefined : await freshPlan(run, 1);
      if (fresh?.ok) course.reached.set(run.stage.name, fresh.value.planned.pins);
      else sealAll = true;
    }
    const stages = site.stages.map(({ result }) => ({ ...result, attempts: [] }));
    return concluded(site, course, { ...cancelled, stages, commit }, { ...keeperOf(hub, commit), sealAll });
  });
}
