import { listCredentials } from "../model/credential-variables.ts";
import { succeeded } from "../model/diagnostic.ts";
import type { Env } from "../model/shell.ts";
import { stagesInOrder } from "../model/stage-order.ts";
import { scratchDir, type ClusterRun, type ClusterRunOptions } from "./cluster-run.ts";
import { fetchKubeconfig, kubeconfigPath } from "./kubeconfig.ts";
import { openStageRun } from "./open-stage.ts";
import { redactError } from "./redact.ts";
import { runSetup } from "./setup.ts";

/** What `setup` exported is used for this long at most, so that short-lived credentials are fresh. */
const FRESH_MS = 60_000;

async function openClusterRun(options: ClusterRunOptions): Promise<ClusterRun> {
  const { host, cluster, phase } = options;
  let exported: { env: Env; at: number } | undefined;
  let reachedAt = -Infinity;
  const clusterRun: ClusterRun = {
    ...options,
    secrets: host.newSecrets(),
    scratch: scratchDir(options),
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
  for (const credential of listCredentials(host.shell.env)) clusterRun.secrets.add(credential);
  await host.loadEngines?.();
  await host.disk.makeDir(clusterRun.scratch);
  await host.disk.write(kubeconfigPath(clusterRun), "");
  for (const stage of stagesInOrder(cluster)) clusterRun.stages.push(await openStageRun(clusterRun, stage));
  return clusterRun;
}

/** Opens a cluster for one piece of work, and removes its plan files and credentials afterwards. */
export async function withClusterRun<T>(
  options: ClusterRunOptions,
  work: (clusterRun: ClusterRun) => Promise<T>,
): Promise<T> {
  let clusterRun: ClusterRun | undefined;
  try {
    return await work((clusterRun = await openClusterRun(options)));
  } catch (error) {
    throw clusterRun ? redactError(error, clusterRun.secrets) : error;
  } finally {
    await options.host.disk.remove(scratchDir(options));
  }
}
