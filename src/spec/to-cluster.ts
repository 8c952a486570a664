import { posix } from "node:path";
import type {
  AssetSettings,
  Cluster,
  EngineSettings,
  KubeconfigSource,
  ReadyCheck,
  RetryPolicy,
} from "../model/cluster.ts";
import type { ClusterSpec, StageSpec } from "./cluster-schema.ts";
import { fromRoot, globFromRoot } from "./paths.ts";

export const DEFAULT_RETRY: RetryPolicy = {
  attempts: 3,
  timeoutMs: 20 * 60_000,
  extend: 2,
  maxTimeoutMs: 120 * 60_000,
  backoffMs: 10_000,
  on: [],
  never: [],
};

/** For a spec that passed its schema and its checks. */
export function toCluster(file: string, spec: ClusterSpec): Cluster {
  const dir = posix.dirname(file);
  const { retry: given, kubeconfig, stages, preview, assets: givenAssets = !preview, ...rest } = spec;
  const assets: AssetSettings =
    typeof givenAssets === "object"
      ? givenAssets
      : { files: [], encryptTo: [], ...(!givenAssets && { disabled: true }) };
  const retry = mergeRetry(DEFAULT_RETRY, given);
  const globs = (written: string[]) => written.map((glob) => globFromRoot(dir, glob));
  const read = stages
    .flatMap(({ terraform }) => Object.values(terraform?.varsFrom ?? {}))
    .flatMap(({ cluster }) => cluster ?? []);
  const implied = [...(spec.needs ?? []), ...read];
  delete rest.extends;
  return {
    ...rest,
    file,
    dir,
    ...(preview && { preview: { ttlMs: preview.ttl } }),
    after: [...new Set([...spec.after, ...implied])],
    ...(implied.length > 0 && { writtenAfter: spec.after }),
    watch: globs(spec.watch),
    ignore: globs(spec.ignore),
    ...(kubeconfig && {
      kubeconfig: kubeconfig.file ? { file: fromRoot(dir, kubeconfig.file) } : (kubeconfig as KubeconfigSource),
    }),
    stages: stages.map((stage) => ({
      name: stage.name,
      state: stage.state,
      engine: toEngineSettings(dir, stage),
      retry: mergeRetry(retry, stage.retry),
      volatile: stage.volatile,
      ready: stage.ready as ReadyCheck[],
    })),
    assets: { ...assets, ...(assets.dir && { dir: fromRoot(dir, assets.dir) }), files: globs(assets.files) },
  };
}

/** Where `timeout` and `maxTimeout` disagree, the one that was written wins over the one that was inherited. */
function mergeRetry(base: RetryPolicy, given: ClusterSpec["retry"] = {}): RetryPolicy {
  const { timeout, maxTimeout, backoff, ...rest } = given;
  const timeoutMs = timeout ?? Math.min(base.timeoutMs, maxTimeout ?? Infinity);
  const maxTimeoutMs = maxTimeout ?? Math.max(base.maxTimeoutMs, timeoutMs);
  return { ...base, ...rest, timeoutMs, maxTimeoutMs, backoffMs: backoff ?? base.backoffMs };
}

export function isLocalChart(chart: string, repo: unknown): boolean {
  return repo === undefined && !chart.includes("://");
}

function toEngineSettings(dir: string, stage: StageSpec): EngineSettings {
  const { name, terraform, terragrunt, helm, manifests, script } = stage;
  const paths = (written: string[]) => written.map((path) => fromRoot(dir, path));
  if (terraform) {
    const backend = terraform.backendConfig;
    return {
      kind: "terraform",
      ...terraform,
      dir: fromRoot(dir, terraform.dir),
      varFiles: paths(terraform.varFiles),
      backendConfig: Array.isArray(backend) ? { values: {}, files: paths(backend) } : { values: backend, files: [] },
    };
  }
  if (terragrunt) return { kind: "terragrunt", ...terragrunt, dir: fromRoot(dir, terragrunt.dir) };
  if (helm) {
    const { chart, repo, ...rest } = helm;
    return {
      kind: "helm",
      ...rest,
      chart: isLocalChart(chart, repo) ? { dir: fromRoot(dir, chart) } : { name: chart, ...(repo && { repo }) },
      release: helm.release ?? name.toLowerCase().replaceAll("_", "-"),
      values: paths(helm.values),
      secretValues: paths(helm.secretValues),
    };
  }
  if (manifests) {
    const { render, path = ".", prune } = manifests;
    return { kind: "manifests", source: render ? { render } : { path: fromRoot(dir, path) }, prune };
  }
  if (script) return { kind: "script", ...script };
  throw new Error(`The stage ${name} passed its checks with no engine.`);
}
