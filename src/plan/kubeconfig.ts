import { holderOf, type KubeconfigSource, type Stage } from "../model/cluster.ts";
import { failed, succeeded, type Outcome } from "../model/diagnostic.ts";
import { needsCluster, traitsOf } from "../model/engine-traits.ts";
import type { AttemptContext } from "../model/engine.ts";
import type { ClusterRun } from "./cluster-run.ts";
import { readKubeconfigFiles } from "./kubeconfig-files.ts";
import { readOutput } from "./stage-outputs.ts";

const TAIL_LINES = 30;

export function kubeconfigPath({ scratch }: Pick<ClusterRun, "scratch">): string {
  return `${scratch}/kubeconfig`;
}

/** Whether a stage is given the cluster's kubeconfig, if there is one yet. No stage is given what it makes itself. */
export function getsKubeconfig({ cluster }: Pick<ClusterRun, "cluster">, stage: Stage): boolean {
  const { kubeconfig, stages } = cluster;
  if (needsCluster(stage)) return true;
  if (!kubeconfig) return false;
  const indexOf = (name: string) => stages.findIndex((one) => one.name === name);
  if ("output" in kubeconfig) return indexOf(stage.name) > indexOf(kubeconfig.output.stage);
  return traitsOf(stage).plansAgainstCluster || "env" in kubeconfig || indexOf(stage.name) > 0;
}

/** Puts the kubeconfig that the spec names into the cluster's own file. The ambient one is never read unasked. */
export async function fetchKubeconfig(clusterRun: ClusterRun, attempt: AttemptContext): Promise<Outcome<void>> {
  const { cluster, host } = clusterRun;
  const at = { file: holderOf(cluster, "kubeconfig").file, key: "kubeconfig" };
  const path = kubeconfigPath(clusterRun);
  // Without a source, `setup` may have written the file, or it or the spec's `env` may have named another.
  const text = cluster.kubeconfig
    ? await readKubeconfigSource(clusterRun, cluster.kubeconfig, attempt)
    : succeeded(await readKubeconfigFiles(host.disk, splitPaths(attempt.env.KUBECONFIG)));
  if (!text.ok) return failed(...text.diagnostics.map((diagnostic) => ({ at, ...diagnostic })));
  if (!text.value?.trim()) {
    const summary = cluster.kubeconfig ? "The cluster's kubeconfig is empty" : "The spec names no kubeconfig";
    return failed({
      summary,
      at,
      class: "permanent",
      fix: "Set `kubeconfig` to an output, a command, a file or a variable that gives one.",
    });
  }
  if (cluster.kubeconfig) await host.disk.write(path, text.value);
  return succeeded(undefined);
}

async function readKubeconfigSource(
  clusterRun: ClusterRun,
  source: KubeconfigSource,
  attempt: AttemptContext,
): Promise<Outcome<string | undefined>> {
  const refuse = (summary: string, fix: string) => failed({ summary, fix, class: "permanent" });
  if ("output" in source) {
    const output = await readOutput(clusterRun, source.output);
    if (!output.ok) return output;
    const { value } = output.value;
    return succeeded(typeof value === "string" ? value : JSON.stringify(value));
  }
  if ("command" in source) return fromCommand(clusterRun, source.command, attempt);
  if ("file" in source) {
    const text = await readKubeconfigFiles(clusterRun.host.disk, [`${clusterRun.root}/${source.file}`]);
    if (text !== undefined) return succeeded(text);
    return refuse(
      `The kubeconfig ${source.file} does not exist`,
      "Have `setup` write it, or use `kubeconfig.output`: a file that an apply generates is missing from the next checkout.",
    );
  }
  const value = { ...clusterRun.host.shell.env, ...clusterRun.specEnv() }[source.env];
  if (!value)
    return refuse(
      `The variable ${source.env} is not set`,
      "Set it to the kubeconfig's path or text, in the workflow or in `setup`.",
    );
  if (/[\n{]/.test(value)) return succeeded(value);
  const folder = `${clusterRun.root}/${holderOf(clusterRun.cluster, "kubeconfig.env").dir}`;
  const readAll = (paths: string[]) =>
    readKubeconfigFiles(
      clusterRun.host.disk,
      paths.map((path) => (path.startsWith("/") ? path : `${folder}/${path}`)),
    );
  // One file may have a colon in its name, as when it is named after an ARN.
  const text = (await readAll([value])) ?? (await readAll(splitPaths(value)));
  return text === undefined
    ? refuse(
        `The variable ${source.env} names no file, and holds no kubeconfig`,
        "Set it to a path, to several with colons between, or to the text itself.",
      )
    : succeeded(text);
}

async function fromCommand(
  clusterRun: ClusterRun,
  command: string,
  { env, signal }: AttemptContext,
): Promise<Outcome<string | undefined>> {
  const path = kubeconfigPath(clusterRun);
  await clusterRun.host.disk.remove(path);
  const exit = await clusterRun.host.shell.run({
    run: command,
    progress: {},
    cwd: `${clusterRun.root}/${holderOf(clusterRun.cluster, "kubeconfig.command").dir}`,
    env,
    signal,
  });
  const text = await readKubeconfigFiles(clusterRun.host.disk, [path]);
  if (exit.code === 0) return succeeded(text);
  await clusterRun.host.disk.write(path, "");
  // Its stdout is left out, in case it printed the kubeconfig there.
  const detail = clusterRun.secrets.redact(exit.stderr).trim().split("\n").slice(-TAIL_LINES).join("\n");
  return failed({
    summary: `The kubeconfig command ${exit.code === null ? "was stopped" : `exited with code ${exit.code}`}`,
    detail,
  });
}

function splitPaths(list = ""): string[] {
  return list.split(":").filter(Boolean);
}
