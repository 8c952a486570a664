import type { Cluster } from "../model/cluster.ts";
import { succeeded, type Outcome } from "../model/diagnostic.ts";
import type { AttemptContext, Phase } from "../model/engine.ts";
import type { Host } from "../model/host.ts";
import type { Pins } from "../model/plan.ts";
import type { Secrets } from "../model/secrets.ts";
import type { Env } from "../model/shell.ts";
import { stagesInOrder } from "../model/stage-order.ts";
import type { RecordedIdentity } from "../state/identity.ts";
import { fetchKubeconfig, kubeconfigPath } from "./kubeconfig.ts";
import { runSetup } from "./setup.ts";
import { openStageRun, type StageRun } from "./stage-run.ts";

/** What `setup` exported is used for this long at most, so that short-lived credentials are fresh. */
const FRESH_MS = 60_000;

export interface ClusterRunOptions {
  host: Host;
  cluster: Cluster;
  /** The checkout. */
  root: string;
  phase: Phase;
  /** By stage. */
  pins: Record<string, Pins>;
  recorded: RecordedIdentity;
}

/** One cluster in one checkout, with the secrets that were met there. */
export interface ClusterRun extends ClusterRunOptions {
  secrets: Secrets;
  scratch: string;
  /** In the order in which they are applied. */
  stages: StageRun[];
  /** The environment for one try, with `setup` run again unless it has just run. */
  env(timeoutMs: number, signal: AbortSignal): Promise<Outcome<Env>>;
  /** What the spec's `env` and `setup` set. */
  specEnv(): Env;
  /** Fills the file that `KUBECONFIG` names, unless that has just been done. */
  loadKubeconfig(attempt: AttemptContext): Promise<Outcome<void>>;
  /** Something was tried or changed, so `setup` must run again and the kubeconfig be fetched anew. */
  expireCredentials: () => void;
  print(line: string, stage?: string): void;
}

export function scratchDir({
  host,
  cluster,
  phase,
}: Pick<ClusterRunOptions, "host" | "phase"> & { cluster: { name: string } }): string {
  return `${host.scratch}/${phase}/${cluster.name}`;
}

export async function openClusterRun(place: ClusterRunOptions): Promise<ClusterRun> {
  const { host, cluster, phase } = place;
  let exported: { env: Env; at: number } | undefined;
  let reachedAt = -Infinity;
  const clusterRun: ClusterRun = {
    ...place,
    secrets: host.newSecrets(),
    scratch: scratchDir(place),
    stages: [],
    async env(timeoutMs, signal) {
      const own = {
        SLIPWAY_CLUSTER: cluster.name,
        SLIPWAY_PHASE: phase,
        KUBECONFIG: kubeconfigPath(clusterRun),
        SLIPWAY_TIMEOUT: String(Math.ceil(timeoutMs / 1000)),
      };
      if (cluster.setup !== undefined && (!exported || host.clock.now() - exported.at > FRESH_MS)) {
        const ran = await runSetup(clusterRun, cluster.setup, { ...cluster.env, ...own }, signal);
        if (!ran.ok) return ran;
        exported = { env: ran.value, at: host.clock.now() };
      }
      const { KUBECONFIG = own.KUBECONFIG } = cluster.kubeconfig ? {} : clusterRun.specEnv();
      return succeeded({ ...clusterRun.specEnv(), ...own, KUBECONFIG });
    },
    specEnv: () => ({ ...cluster.env, ...exported?.env }),
    async loadKubeconfig(attempt) {
      if (host.clock.now() - reachedAt <= FRESH_MS) return succeeded(undefined);
      const fetched = await fetchKubeconfig(clusterRun, attempt);
      if (fetched.ok) reachedAt = host.clock.now();
      return fetched;
    },
    expireCredentials() {
      exported = undefined;
      reachedAt = -Infinity;
    },
    print: (line, stage) =>
      host.onProgress({ kind: "output", cluster: cluster.name, stage, line: clusterRun.secrets.redact(line) }),
  };
  await host.disk.makeDir(clusterRun.scratch);
  await host.disk.write(kubeconfigPath(clusterRun), "");
  for (const stage of stagesInOrder(cluster)) clusterRun.stages.push(await openStageRun(clusterRun, stage));
  return clusterRun;
}

/** Opens a site for one piece of work, and removes its plan files and credentials afterwards. */
export async function withClusterRun<T>(
  place: ClusterRunOptions,
  work: (clusterRun: ClusterRun) => Promise<T>,
): Promise<T> {
  try {
    return await work(await openClusterRun(place));
  } finally {
    await place.host.disk.remove(scratchDir(place));
  }
}
