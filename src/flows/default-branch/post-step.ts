import { recordApply } from "../../apply/apply-plan.ts";
import { resumeLock, type ClusterLock } from "../../apply/cluster-lock.ts";
import { resultOfError } from "../../apply/converge-cluster.ts";
import { planAgain } from "../../apply/fresh-plan.ts";
import { readInputs } from "../../inputs/edits.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import { clusterResult, type ClusterResult } from "../../model/result.ts";
import { withClusterRun } from "../../plan/cluster-run.ts";
import { recordedIdentity } from "../../state/identity.ts";
import { abandonApply } from "../../state/journal.ts";
import type { ActionContext } from "../action-context.ts";
import { concluded, newApplyState, type Applied } from "../cluster/apply-cluster.ts";
import { reportResults, type RunReport } from "../report.ts";
import { clearProgress } from "../threads/progress-comment.ts";
import { routing, type WorkResult } from "../work.ts";
import { keeperOf, notePath, type Note } from "./run-apply.ts";
import { threadsOf } from "./stale-locks.ts";

/**
 * The post step, once the engines of the dead main step have ended: it journals what they did, keeps the assets and
 * unlocks. What is left stays due.
 */
export async function runPostStep(context: ActionContext): Promise<RunReport> {
  const finished = await Promise.all(
    lockedBy(context.job, await context.ledger.read()).map(async (record): Promise<WorkResult> => {
      const { name } = record;
      const threads = threadsOf(record);
      const clusterLock = resumeLock(context.ledger, record);
      const { result, learnt } = await salvage(context, clusterLock).catch((error: unknown) => ({
        result: resultOfError(name, error),
        learnt: {},
      }));
      await clusterLock.release(`Unlock ${name}: cancelled`, (known) => ({
        record: abandonApply({ ...known, ...learnt, threads }),
      }));
      for (const thread of record.threads) {
        await clearProgress(context, thread, ({ job }) => job === context.job).catch(() => undefined);
      }
      return { result: withMark(result, clusterLock.record), threadRefs: [], alsoNotify: threads };
    }),
  );
  return reportResults(context, routing(), finished);
}

/** Also when the salvage failed, people must hear that the cluster needs one of them. */
function withMark(result: ClusterResult, { name, needsUnlock }: ClusterRecord): ClusterResult {
  if (!needsUnlock) return result;
  return { ...result, blockers: [{ kind: "needs-unlock", cluster: name, ...needsUnlock }] };
}

function lockedBy(job: string, snapshot: LedgerSnapshot): ClusterRecord[] {
  return snapshot.clusterNames().flatMap((name) => {
    try {
      const record = snapshot.cluster(name);
      return record?.lock?.token === job ? [record] : [];
    } catch {
      // A record that cannot be read was not locked by this job.
      return [];
    }
  });
}

async function salvage(context: ActionContext, clusterLock: ClusterLock): Promise<Applied> {
  const { host, repo } = context;
  const { name, inFlight, unfinished, needsUnlock } = clusterLock.record;
  const cancelled = clusterResult(name, "postponed", { postponed: { why: "cancelled" } });
  const stored = await host.disk.read(notePath(context, name));
  if (!stored || !unfinished) return { result: cancelled, learnt: {} };
  const note = JSON.parse(new TextDecoder().decode(stored)) as Note;
  const { root, commit } = note;
  const { cluster } = await readInputs(await repo.tree(commit), name);
  if (!cluster) return { result: cancelled, learnt: {} };

  return withClusterRun(
    { host, cluster, root, phase: "apply", pins: note.pins, recorded: recordedIdentity(clusterLock.record) },
    async (clusterRun) => {
      const applyState = { ...newApplyState(clusterLock), applied: true };
      const flying = clusterRun.stages.find(({ stage }) => stage.name === inFlight?.stage);
      const report = await flying?.engine.recoverApply?.();
      if (flying && report) {
        flying.result.changes = (inFlight?.changes ?? []).map(({ address, action }) => ({
          address,
          action,
          protected: false,
        }));
        await recordApply(flying, applyState, report);
      } else if (inFlight)
        await clusterLock.update(`Record the end of ${name}`, (record) => ({ record: abandonApply(record) }));

      // The main step may have died between recording the apply and rescuing its state.
      for (const run of needsUnlock?.why === "unsaved-state" && !needsUnlock.rescued ? clusterRun.stages : []) {
        const state = (await run.engine.recoverApply?.())?.unsavedState;
        if (state) applyState.unsaved = { stage: run.stage.name, state };
      }

      // The secrets died with the main step. Planning the stages that it reached finds them again.
      const last = inFlight?.stage ?? clusterLock.record.journal.at(-1)?.stage;
      let sealAll = false;
      for (const run of clusterRun.stages.slice(
        0,
        clusterRun.stages.findIndex(({ stage }) => stage.name === last) + 1,
      )) {
        const fresh = applyState.unsaved ? undefined : await planAgain(run, 1).catch(() => undefined);
        if (fresh?.ok) applyState.reached.set(run.stage.name, fresh.value.planned);
        else sealAll = true;
      }
      const stages = clusterRun.stages.map(({ result }) => ({ ...result, attempts: [] }));
      const assetStore = { ...keeperOf(context, commit), sealAll };
      const { result, learnt } = await concluded(clusterRun, applyState, { ...cancelled, stages, commit }, assetStore);
      // These plans were not held against an approval, so their versions and identities must not pass for applied ones.
      return {
        result,
        learnt: {
          encryptedAssets: learnt.encryptedAssets ?? clusterLock.record.encryptedAssets,
          needsUnlock: learnt.needsUnlock,
        },
      };
    },
  );
}
