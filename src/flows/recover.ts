import { recordApply } from "../apply/apply-plan.ts";
import { interrupted } from "../apply/converge-cluster.ts";
import { custodyOf, type Custody } from "../apply/custody.ts";
import { freshPlan } from "../apply/fresh-plan.ts";
import { abandoned } from "../apply/journal.ts";
import type { Books, ClusterRecord } from "../model/ledger.ts";
import { bareResult, type ClusterResult } from "../model/result.ts";
import { inputsAt } from "../plan/edits.ts";
import { knownOf } from "../plan/known.ts";
import { atSite } from "../plan/site.ts";
import { concluded, courseOf, type Applied } from "./apply.ts";
import type { Hub } from "./hub.ts";
import { clearProgress } from "./progress.ts";
import { report, type Report } from "./report.ts";
import { keeperOf, notePath, type Note } from "./run-apply.ts";
import { threadsOf } from "./takeover.ts";
import { routing, type Done } from "./work.ts";

/**
 * The post step, once the engines of the dead main step have ended: it journals what they did, keeps the assets and
 * unlocks. What is left stays due.
 */
export async function recover(hub: Hub): Promise<Report> {
  const finished = await Promise.all(
    lockedBy(hub.job, await hub.ledger.read()).map(async (record): Promise<Done> => {
      const { name } = record;
      const threads = threadsOf(record);
      const custody = custodyOf(hub.ledger, record);
      const { result, learnt } = await salvage(hub, custody).catch((error: unknown) => ({
        result: interrupted(name, error),
        learnt: {},
      }));
      await custody.release(`Unlock ${name}: cancelled`, (known) => ({
        record: abandoned({ ...known, ...learnt, threads }),
      }));
      for (const thread of record.threads) {
        await clearProgress(hub, thread, ({ job }) => job === hub.job).catch(() => undefined);
      }
      return { result: withMark(result, custody.record), seats: [], also: threads };
    }),
  );
  return report(hub, routing(), finished);
}

/** Also when the salvage failed, people must hear that the cluster needs one of them. */
function withMark(result: ClusterResult, { name, needsPerson }: ClusterRecord): ClusterResult {
  if (!needsPerson) return result;
  return { ...result, blockers: [{ kind: "needs-unlock", cluster: name, ...needsPerson }] };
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
  const { name, inFlight, unfinished, needsPerson } = custody.record;
  const cancelled = bareResult(name, "postponed", { postponed: { why: "cancelled" } });
  const stored = await host.disk.read(notePath(hub, name));
  if (!stored || !unfinished) return { result: cancelled, learnt: {} };
  const note = JSON.parse(new TextDecoder().decode(stored)) as Note;
  const { root, commit } = note;
  const { cluster } = await inputsAt(await repo.tree(commit), name);
  if (!cluster) return { result: cancelled, learnt: {} };

  return atSite(
    { host, cluster, root, phase: "apply", pins: note.pins, known: knownOf(custody.record) },
    async (site) => {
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
      } else if (inFlight)
        await custody.update(`Record the end of ${name}`, (record) => ({ record: abandoned(record) }));

      // The main step may have died between recording the apply and rescuing its state.
      for (const run of needsPerson?.why === "unsaved-state" && !needsPerson.rescued ? site.stages : []) {
        const state = (await run.engine.aftermath?.())?.unsavedState;
        if (state) course.unsaved = { stage: run.stage.name, state };
      }

      // The secrets died with the main step. Planning the stages that it reached finds them again.
      const last = inFlight?.stage ?? custody.record.journal.at(-1)?.stage;
      let sealAll = false;
      for (const run of site.stages.slice(0, site.stages.findIndex(({ stage }) => stage.name === last) + 1)) {
        const fresh = course.unsaved ? undefined : await freshPlan(run, 1).catch(() => undefined);
        if (fresh?.ok) course.reached.set(run.stage.name, fresh.value.planned);
        else sealAll = true;
      }
      const stages = site.stages.map(({ result }) => ({ ...result, attempts: [] }));
      const keeper = { ...keeperOf(hub, commit), sealAll };
      const { result, learnt } = await concluded(site, course, { ...cancelled, stages, commit }, keeper);
      // These plans were not held against an approval, so their versions and identities must not pass for applied ones.
      return {
        result,
        learnt: { sealedAssets: learnt.sealedAssets ?? custody.record.sealedAssets, needsPerson: learnt.needsPerson },
      };
    },
  );
}
