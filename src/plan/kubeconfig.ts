import { holderOf, type KubeconfigSource, type Stage } from "../model/cluster.ts";
import { failed, succeeded, type Outcome } from "../model/diagnostic.ts";
import { needsCluster, traitsOf } from "../model/engine-traits.ts";
import type { AttemptContext } from "../model/engine.ts";
import type { ClusterRun } from "./cluster-run.ts";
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
    : succeeded(await read(clusterRun, attempt.env.KUBECONFIG));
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
    const text = await readWithAbsolutePaths(clusterRun, `${clusterRun.root}/${source.file}`);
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
  const text = await readWithAbsolutePaths(
    clusterRun,
    value.startsWith("/") ? value : `${clusterRun.root}/${holderOf(clusterRun.cluster, "kubeconfig.env").dir}/${value}`,
  );
  return text === undefined
    ? refuse(
        `The variable ${source.env} names no file, and holds no kubeconfig`,
        "Set it to one path, or to the text itself.",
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
    cwd: `${clusterRun.root}/${holderOf(clusterRun.cluster, "kubeconfig.command").dir}`,
    env,
    signal,
  });
  const text = await read(clusterRun, path);
  if (exit.code === 0) return succeeded(text);
  await clusterRun.host.disk.write(path, "");
  // Its stdout is left out, in case it printed the kubeconfig there.
  const detail = clusterRun.secrets.redact(exit.stderr).trim().split("\n").slice(-TAIL_LINES).join("\n");
  return failed({
    summary: `The kubeconfig command ${exit.code === null ? "was stopped" : `exited with code ${exit.code}`}`,
    detail,
  });
}

async function read({ host }: ClusterRun, path: string | undefined): Promise<string | undefined> {
  const bytes = path ? await host.disk.read(path) : undefined;
  return bytes && new TextDecoder().decode(bytes);
}

/** A kubeconfig's relative paths start from its own folder, which its copy does not share. */
async function readWithAbsolutePaths(clusterRun: ClusterRun, path: string): Promise<string | undefined> {
  const folder = path.slice(0, path.lastIndexOf("/"));
  const relative =
    /^(\s*(?:- )?(?:certificate-authority|client-certificate|client-key|tokenFile):[ \t]+)["']?([^\s"'/][^"'\r\n]*)["']?/gm;
  return (await read(clusterRun, path))?.replace(
    relative,
    (_, key: string, file: string) => key + JSON.stringify(`${folder}/${file.trim()}`),
  );
}
