import { resultOfError } from "../../apply/converge-cluster.ts";
import { readDependencyGraph } from "../../inputs/dependency-graph.ts";
import { basisOf } from "../../inputs/read-inputs.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import { findingsOf } from "../../model/problem.ts";
import { readClusters } from "../../spec/discover.ts";
import { dashboardIssue } from "../../state/dashboard.ts";
import { isSelected, type ActionContext } from "../action-context.ts";
import { closeStaleIssues } from "../approval-request/cluster-issue.ts";
import { warnOfUnmatchedPatterns } from "../clusters-input.ts";
import { fetchGovernance } from "../fetch-policy.ts";
import { postponeMergesWhileReserved } from "../reservation/merges-behind.ts";
import { withReservedClusters } from "../reservation/reserved-clusters.ts";
import { settleReservations } from "../reservation/settle.ts";
import { readTarget } from "../reservation/target.ts";
import { takeInUnfreezes } from "../threads/freezes.ts";
import { postLostOutcomes } from "../threads/lost-outcomes.ts";
import { newRouting, type Routing } from "../work.ts";
import { stopForBrokenSpecs } from "./broken-specs.ts";
import { checkDeletedSpecs, mayLackSpecs } from "./deleted-specs.ts";
import { matchesTarget, type DueScan, type RouteDueOptions } from "./due-scan.ts";
import { requestMissingOutputs } from "./expected-readers.ts";
import type { PendingChanges } from "./pending-changes.ts";
import { prepareCluster } from "./prepare-cluster.ts";
import { routePrepared } from "./route-cluster.ts";
import { upgradeInputs } from "./upgrade-inputs.ts";

/** Works out from the ledger and git which clusters are due, and whether each is applied or needs a person. */
export async function routeDue(context: ActionContext, tip: string, options: RouteDueOptions): Promise<Routing> {
  const tree = await context.repo.tree(tip);
  const [specs, policy] = await Promise.all([readClusters(tree), fetchGovernance(context, tip)]);
  const routing = newRouting({
    findings: [...specs.findings, ...policy.findings],
    looksAgain: true,
    listsParked: options.drift,
  });
  const { snapshot: seen, errors } = await upgradeInputs(context, specs.clusters, tip);
  const settled = await settleReservations(context, tip, seen);
  if (settled.tip !== tip) return routeDue(context, settled.tip, options);
  const isWanted = (name: string) =>
    isSelected(context, name) && !options.skip?.has(name) && (options.only?.includes(name) ?? true);
  const behind =
    options.allThreads || options.thread !== undefined
      ? await postponeMergesWhileReserved(
          context,
          specs.clusters.filter(({ name }) => isWanted(name)),
          tip,
          seen,
        )
      : undefined;
  const snapshot = settled.hasChanged || behind ? await context.ledger.read() : seen;
  routing.hasDashboard = policy.governance.policy.dashboard || dashboardIssue(snapshot) !== undefined;
  const graph = await readDependencyGraph(tree);
  const scan: DueScan = {
    ...options,
    context,
    tip,
    targets: new Map(),
    snapshot,
    routing,
    graph,
    applying: new Map(),
    waiting: new Set(),
    undecided: new Set(),
  };
  const clusters = await withReservedClusters(context.repo, { tip, graph }, snapshot, errors);
  const digestInputs = async () => {
    for (const one of clusters) {
      const record = unlessThrown(() => scan.snapshot.cluster(one.name));
      scan.targets.set(one.name, await readTarget(context.repo, one.name, tip, record, basisOf(one, scan.snapshot)));
    }
  };
  await digestInputs();
  if (
    await requestMissingOutputs(context, { tree, graph, ...policy.governance, snapshot }, (name) =>
      matchesTarget(scan, name),
    )
  )
    scan.snapshot = await context.ledger.read();

  const prefix = policy.governance.policy.commandPrefix;
  routing.findings.push(
    ...(await postLostOutcomes(context, scan.snapshot, { prefix, isSweep: options.drift }).catch(findingsOf)),
  );
  if (
    options.allThreads &&
    specs.broken.length === 0 &&
    !(await mayLackSpecs(context, specs.clusters, tip, scan.snapshot))
  ) {
    const deleted = await checkDeletedSpecs(context, specs.clusters, scan.snapshot).catch(findingsOf);
    if (options.drift)
      routing.findings.push(
        ...deleted,
        ...(await closeStaleIssues(context, specs.clusters, scan.snapshot).then(() => [], findingsOf)),
      );
  }
  if (options.allThreads || options.thread !== undefined) {
    routing.warnings = warnOfUnmatchedPatterns(context, specs);
    await stopForBrokenSpecs(context, specs, scan.snapshot, options.thread).then(
      (stopped) => routing.results.push(...stopped),
      (error: unknown) => routing.findings.push(...findingsOf(error)),
    );
  }
  /** One cluster's trouble, such as a damaged record, stops no other. */
  const failCluster = (name: string) => (error: unknown) =>
    void routing.results.push({ result: resultOfError(name, error), threadRefs: [] });
  const selected = clusters.filter(({ name }) => isWanted(name));
  for (const [name, error] of errors)
    if (isWanted(name) && clusters.every((one) => one.name !== name)) failCluster(name)(error);
  const candidates = new Map<string, PendingChanges>();
  for (const cluster of selected) {
    const fail = failCluster(cluster.name);
    const pending = errors.has(cluster.name)
      ? fail(errors.get(cluster.name))
      : await prepareCluster(scan, cluster).catch(fail);
    if (pending) candidates.set(cluster.name, pending);
  }
  await takeInUnfreezes(context, [...candidates.values()], scan).catch((error: unknown) =>
    routing.findings.push(...findingsOf(error)),
  );
  scan.snapshot = await context.ledger.read();
  // Another run may have learnt an input meanwhile.
  await digestInputs();
  for (const cluster of selected)
    await routePrepared(scan, cluster, candidates.get(cluster.name)).catch(failCluster(cluster.name));
  const isRouted = (name: string) =>
    [...routing.work.map((one) => one.cluster), ...routing.results.map((one) => one.result.name)].includes(name);
  for (const result of behind ?? []) if (!isRouted(result.name)) routing.results.push({ result, threadRefs: [] });
  return routing;
}
