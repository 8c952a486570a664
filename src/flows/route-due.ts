import { interrupted } from "../apply/converge-cluster.ts";
import { carryOutRename, formerRecord } from "../apply/rename.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Digest } from "../model/digest.ts";
import type { Books, Holder } from "../model/ledger.ts";
import { findingsOf } from "../model/problem.ts";
import { bareResult } from "../model/result.ts";
import { isDue, isSettled } from "../plan/due.ts";
import { inputsAt } from "../plan/edits.ts";
import { readClusters } from "../spec/discover.ts";
import { closeLeftIssues } from "./cluster-issue.ts";
import { driftWork, mayHaveDrifted } from "./drift.ts";
import { governanceAt } from "./hearing.ts";
import { isChosen, type Hub } from "./hub.ts";
import { listenLately } from "./listen.ts";
import { askedToPlan, needsNewPlan, questionOf } from "./question.ts";
import { unnamedRecords } from "./removal.ts";
import { judged, seatsOf, survey, type Survey } from "./survey.ts";
import { clearDeadRuns, followLatePull, followRewrite } from "./takeover.ts";
import { routing, type Routing } from "./work.ts";

export interface Looking {
  /** Clusters that this run has given up on. */
  skip?: ReadonlySet<string>;
  /** Also take in what was said on the threads of parked clusters, in case the run for it was dropped. */
  everywhere?: boolean;
  /** Also plan the clusters that are not due, to find what was changed outside git. */
  drift?: boolean;
  /** The thread whose comment started the run. */
  thread?: number;
}

/** Works out from the ledger and git which clusters are due, and whether each is applied or asked about. */
export async function routeDue(hub: Hub, tip: string, { skip, everywhere, drift, thread }: Looking): Promise<Routing> {
  const tree = await hub.repo.tree(tip);
  const [specs, policy] = await Promise.all([readClusters(tree), governanceAt(hub, tip)]);
  const routed = routing({ findings: [...specs.findings, ...policy.findings], looksAgain: true });
  const inputs = new Map<string, Digest>();
  for (const { name } of specs.clusters) inputs.set(name, (await inputsAt(tree, name)).digest);

  /** One cluster's trouble, such as a damaged record, stops no other. */
  const each = async <T extends { name: string }>(all: T[], step: (one: T) => Promise<boolean>): Promise<T[]> => {
    const kept: T[] = [];
    for (const one of all) {
      try {
        if (await step(one)) kept.push(one);
      } catch (error) {
        routed.done.push({ result: interrupted(one.name, error), seats: [] });
      }
    }
    return kept;
  };
  const inputsFor = (name: string) => inputs.get(name) ?? "";
  const applying = (name: string) => routed.work.find((work) => work.cluster === name && work.phase === "apply");
  const due = (name: string, books: Books) =>
    isDue(books.cluster(name), inputsFor(name), books, (other) => {
      return isSettled(books.cluster(other), inputsFor(other)) || applying(other) !== undefined;
    });

  const lockedBy = (name: string, holder: Holder) => {
    routed.done.push({ result: bareResult(name, "postponed", { postponed: { why: "locked", holder } }), seats: [] });
    return false;
  };

  let books = await hub.ledger.read();
  if (everywhere && specs.broken.length === 0) {
    const orphans = await unnamedRecords(hub, specs.clusters, books).catch(findingsOf);
    if (drift) routed.findings.push(...orphans, ...(await closeLeftIssues(hub, books).then(() => [], findingsOf)));
  }
  const surveys = new Map<string, Survey>();
  const chosen = specs.clusters.filter(({ name }) => isChosen(hub, name) && !skip?.has(name));
  const open = await each(chosen, async (cluster: Cluster) => {
    const { name } = cluster;
    if (await clearDeadRuns(hub, name, books)) books = await hub.ledger.read();
    if (formerRecord(cluster, books)) {
      await clearDeadRuns(hub, cluster.renamedFrom ?? name, books);
      await carryOutRename(hub.ledger, cluster);
      books = await hub.ledger.read();
      const holder = formerRecord(cluster, books)?.lock?.holder;
      if (holder) return lockedBy(name, holder);
    }
    const record = books.cluster(name);
    if (record && isSettled(record, inputsFor(name)) && !record.parked) {
      await followRewrite(hub, record, tip);
      if (!drift) return false;
    }
    const asked = thread !== undefined && record?.threads.includes(thread);
    if (!due(name, books) && !everywhere && !asked && !record?.parked?.waitsFor) return false;
    const surveyed = await survey(hub, cluster, tip, books);
    surveys.set(name, surveyed);
    await followLatePull(hub, surveyed, books);
    for (const seat of seatsOf(surveyed)) await listenLately(hub, seat, tip);
    return true;
  });

  books = await hub.ledger.read();
  await each(open, async ({ name, after }) => {
    const surveyed = surveys.get(name);
    const isDueNow = due(name, books);
    const replan = surveyed !== undefined && askedToPlan(surveyed, books).length > 0;
    const record = books.cluster(name);
    if (!surveyed) return false;
    if (!isDueNow && !replan) {
      const idle = record && isSettled(record, surveyed.inputs) && mayHaveDrifted(record) && !surveyed.issue.cause;
      if (drift && idle) routed.work.push(await driftWork(hub, surveyed, books));
      return false;
    }
    if (record?.lock) return lockedBy(name, record.lock.holder);

    const judgement = await judged(hub, surveyed, books);
    const coming = (blocker: (typeof judgement.blockers)[number]) =>
      blocker.kind === "waits-for" && blocker.after.every(applying);
    const blockers = isDueNow ? judgement.blockers.filter((blocker) => !coming(blocker)) : [];
    const { environment, planEnvironment } = surveyed.rules;
    if (blockers.length === 0 && !replan) {
      const wave = Math.max(-1, ...after.map((other) => applying(other)?.wave ?? -1)) + 1;
      routed.work.push({ cluster: name, phase: "apply", environment, wave, since: surveyed.since });
      return true;
    }
    const { question, job } = await questionOf(hub, surveyed, { ...judgement, blockers }, books);
    if (replan || needsNewPlan(blockers)) {
      routed.work.push({ cluster: name, phase: "plan", environment: planEnvironment, wave: 0, job, question });
    } else
      routed.done.push({
        result: bareResult(name, "blocked", { blockers, commit: tip }),
        seats: question.seats,
        question,
      });
    return true;
  });
  return routed;
}
