import type { Cluster } from "../model/cluster.ts";
import { succeeded, type Outcome } from "../model/diagnostic.ts";
import type { Phase, Try } from "../model/engine.ts";
import type { Host } from "../model/host.ts";
import type { Pins } from "../model/plan.ts";
import type { Secrets } from "../model/secrets.ts";
import type { Env } from "../model/shell.ts";
import type { Known } from "./known.ts";
import { fetchKubeconfig, kubeconfigPath } from "./kubeconfig.ts";
import { stagesInOrder } from "./order.ts";
import { runSetup } from "./setup.ts";
import { openStage, type StageRun } from "./stage-run.ts";

/** What `setup` exported is used for this long at most, so that short-lived credentials are fresh. */
const FRESH_MS = 60_000;

export interface Place {
  host: Host;
  cluster: Cluster;
  /** The checkout. */
  root: string;
  phase: Phase;
  /** By stage. */
  pins: Record<string, Pins>;
  known: Known;
}

/** One cluster in one checkout, with the secrets that were met there. */
export interface Site extends Place {
  secrets: Secrets;
  scratch: string;
  /** In the order in which they are applied. */
  stages: StageRun[];
  /** The environment for one try, with `setup` run again unless it has just run. */
  env(timeoutMs: number, signal: AbortSignal): Promise<Outcome<Env>>;
  /** What the spec's `env` and `setup` set. */
  named(): Env;
  /** Fills the file that `KUBECONFIG` names, unless that has just been done. */
  reach(bounds: Try): Promise<Outcome<void>>;
  /** Something was tried or changed, so `setup` must run again and the kubeconfig be fetched anew. */
  expire: () => void;
  print(line: string, stage?: string): void;
}

export function scratchOf({
  host,
  cluster,
  phase,
}: Pick<Place, "host" | "phase"> & { cluster: { name: string } }): string {
  return `${host.scratch}/${phase}/${cluster.name}`;
}

export async function openSite(place: Place): Promise<Site> {
  const { host, cluster, phase } = place;
  let exported: { env: Env; at: number } | undefined;
  let reachedAt = -Infinity;
  const site: Site = {
    ...place,
    secrets: host.newSecrets(),
    scratch: scratchOf(place),
    stages: [],
    async env(timeoutMs, signal) {
      const own = {
        SLIPWAY_CLUSTER: cluster.name,
        SLIPWAY_PHASE: phase,
        KUBECONFIG: kubeconfigPath(site),
        SLIPWAY_TIMEOUT: String(Math.ceil(timeoutMs / 1000)),
      };
      if (cluster.setup !== undefined && (!exported || host.clock.now() - exported.at > FRESH_MS)) {
        const ran = await runSetup(site, cluster.setup, { ...cluster.env, ...own }, signal);
        if (!ran.ok) return ran;
        exported = { env: ran.value, at: host.clock.now() };
      }
      const { KUBECONFIG = own.KUBECONFIG } = cluster.kubeconfig ? {} : site.named();
      return succeeded({ ...site.named(), ...own, KUBECONFIG });
    },
    named: () => ({ ...cluster.env, ...exported?.env }),
    async reach(bounds) {
      if (host.clock.now() - reachedAt <= FRESH_MS) return succeeded(undefined);
      const fetched = await fetchKubeconfig(site, bounds);
      if (fetched.ok) reachedAt = host.clock.now();
      return fetched;
    },
    expire() {
      exported = undefined;
      reachedAt = -Infinity;
    },
    print: (line, stage) =>
      host.tell({ kind: "output", cluster: cluster.name, stage, line: site.secrets.redact(line) }),
  };
  await host.disk.makeDir(site.scratch);
  await host.disk.write(kubeconfigPath(site), "");
  for (const stage of stagesInOrder(cluster)) site.stages.push(await openStage(site, stage));
  return site;
}

/** Opens a site for one piece of work, and removes its plan files and credentials afterwards. */
export async function atSite<T>(place: Place, work: (site: Site) => Promise<T>): Promise<T> {
  try {
    return await work(await openSite(place));
  } finally {
    await place.host.disk.remove(scratchOf(place));
  }
}
