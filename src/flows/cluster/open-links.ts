import { findTemplateReads, readGraphWith } from "../../inputs/dependency-graph.ts";
import { basisOf, readInputs } from "../../inputs/read-inputs.ts";
import { memoizeAsync } from "../../lib/memoize.ts";
import type { Cluster } from "../../model/cluster.ts";
import { outputName, type Dependency } from "../../model/dependency.ts";
import { failed, succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { Output } from "../../model/engine.ts";
import type { Host } from "../../model/host.ts";
import { JUST_READ_MS, type ClusterRecord } from "../../model/ledger.ts";
import type { Policy } from "../../model/policy.ts";
import type { Tree } from "../../model/repo.ts";
import type { ClusterLinks } from "../../plan/cluster-links.ts";
import { withClusterRun } from "../../plan/open-cluster.ts";
import { redactDiagnostics } from "../../plan/redact.ts";
import { namesOf, rulesInForce } from "../../spec/rules.ts";
import { findRecord, recordedIdentity } from "../../state/identity.ts";
import { isConverged } from "../../state/status.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchGovernance } from "../fetch-policy.ts";
import { checkOutCluster } from "./check-out.ts";

type StoredOutputs = Promise<Outcome<Record<string, Output>>>;

/** How the action or the CLI reaches the outputs of another cluster. */
export interface UpstreamAccess {
  isApart(other: Cluster): boolean;
  readRecord(other: Cluster): Promise<ClusterRecord | undefined>;
  readState(other: Cluster, stage: string, scratch: string): StoredOutputs;
}

/** Nothing for a cluster that neither reads another nor is read. */
export async function openLinks(
  tree: Tree,
  cluster: Cluster,
  access: UpstreamAccess,
  { future = {}, pulls = [] }: Partial<Pick<ClusterLinks, "future" | "pulls">>,
): Promise<ClusterLinks | undefined> {
  const { name } = cluster;
  const graph = await readGraphWith(tree, cluster);
  const [reads, readers, warnings] = [graph.readsOf(name), graph.readersOf(name), graph.warningsOf(name)];
  const readByTemplates = (await findTemplateReads(tree)).filter(({ upstream }) => upstream.cluster === name);
  if (reads.length + readers.length + warnings.length + readByTemplates.length === 0) return undefined;
  const specOf = (other: string) => graph.clusters.find((one) => one.name === other) as Cluster;
  const states = new Map<string, StoredOutputs>();
  return {
    reads,
    readers,
    readByTemplates,
    warnings,
    future,
    pulls,
    isApart: (other) => access.isApart(specOf(other)),
    async readRecorded({ upstream }: Dependency) {
      const record = await access.readRecord(specOf(upstream.cluster));
      const outputs = record?.unfinished ? undefined : record?.outputs;
      return outputs && Object.hasOwn(outputs, upstream.stage) ? outputs[upstream.stage] : undefined;
    },
    readState: ({ upstream }, scratch) =>
      memoizeAsync(states, outputName(upstream), () =>
        access.readState(specOf(upstream.cluster), upstream.stage, scratch),
      ),
  };
}

/** Runs a cluster's `setup`, and its engine's `init` and `output`, as a plan of it would. */
export function readStateOutputs(host: Host, root: string, cluster: Cluster, stage: string, record?: ClusterRecord) {
  const quiet = { ...host, onProgress: () => undefined };
  const options = { host: quiet, cluster, root, pins: record?.pins ?? {}, recorded: recordedIdentity(record) };
  return withClusterRun({ ...options, phase: "plan" }, async ({ stages, secrets }): StoredOutputs => {
    const read = (await stages.find((run) => run.stage.name === stage)?.outputs()) ?? succeeded({});
    return read.ok ? read : failed(...redactDiagnostics(read.diagnostics, secrets));
  });
}

export function runApart(policy: Policy, one: Cluster, other: Cluster): boolean {
  const [a, b] = [one, other].map((cluster) => rulesInForce(policy, { names: namesOf(cluster), authors: [] }));
  return a?.environment !== b?.environment || a?.planEnvironment !== b?.planEnvironment;
}

/** For a plan or an apply of `commit` in the action. The other cluster gets a checkout of its own, so its files are no inputs. */
export async function openActionLinks(
  context: ActionContext,
  cluster: Cluster,
  {
    commit,
    policyAt,
    inApplyJob,
    ...given
  }: { commit: string; policyAt: string; inApplyJob?: boolean } & Parameters<typeof openLinks>[3],
): Promise<ClusterLinks | undefined> {
  const { repo, ledger, host } = context;
  const tree = await repo.tree(commit);
  const { policy } = (await fetchGovernance(context, policyAt)).governance;
  const isApart = (other: Cluster) => runApart(policy, cluster, other);
  // A preview reads other clusters as the default branch has them, however old or new its own code is.
  const theirCommit = cluster.previewOf ? policyAt : commit;
  const readState = async (named: Cluster, stage: string, scratch: string) => {
    const snapshot = await ledger.read(JUST_READ_MS);
    const record = findRecord(named, snapshot);
    // An apply's credentials are lent only to code that was approved for the same environment.
    const { cluster: other = named, digest } = await readInputs(
      await repo.tree(theirCommit),
      named.name,
      basisOf(named, snapshot),
    );
    if (inApplyJob && (isApart(other) || !isConverged(record, digest))) {
      const summary = `The ledger lacks these outputs, and this apply may not run the code of ${other.name} to read them`;
      return failed({ summary, fix: `Apply ${other.name} first.`, class: "permanent" });
    }
    const checkout = await checkOutCluster(repo, theirCommit, other, `${cluster.name}@reads`);
    return readStateOutputs({ ...host, scratch }, checkout.dir, other, stage, record).finally(() => checkout.remove());
  };
  const readRecord = async (other: Cluster) => findRecord(other, await ledger.read(JUST_READ_MS));
  return openLinks(tree, cluster, { isApart, readRecord, readState }, given);
}
