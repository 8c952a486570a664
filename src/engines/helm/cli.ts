import { join } from "node:path";
import semver from "semver";
import { Failure } from "../../kube/failure.ts";
import type { HelmSettings } from "../../model/cluster.ts";
import type { Diagnostic } from "../../model/diagnostic.ts";
import type { StageContext, AttemptContext } from "../../model/engine.ts";
import type { Command, Exit, Shell } from "../../model/shell.ts";

/** The first with `--dry-run=server` and `--labels`. */
const OLDEST = "3.13.0";
/** Each would lead Helm to another cluster, user or namespace than the kubeconfig's, or make it print values. */
const DIVERSIONS = /^HELM_(?:KUBE.*|NAMESPACE|DEBUG)$/;
const INSTALL_IT = `Put Helm ${OLDEST} or newer on PATH. In a workflow, azure/setup-helm does that.`;

export interface Site {
  context: StageContext;
  settings: HelmSettings;
  shell: Shell;
}

/** Helm, for one try. */
export interface Helm extends Site {
  attempt: AttemptContext;
  version: string;
  major: number;
  /** Where the user's own `helm repo add` and `helm registry login` keep what they were given. */
  own: { repositories: string; registries: string };
}

export function mistake(summary: string, fix: string, file?: string): Failure {
  return new Failure([{ summary, fix, class: "permanent", ...(file ? { at: { file } } : {}) }]);
}

export async function findHelm(site: Site, attempt: AttemptContext): Promise<Helm> {
  const { shell, context } = site;
  if (!(await shell.which("helm", attempt.env))) throw mistake("The program helm was not found.", INSTALL_IT);
  const ask = async (...args: string[]) => {
    const exit = await shell.run({
      run: ["helm", ...args],
      cwd: context.scratch,
      env: attempt.env,
      signal: attempt.signal,
    });
    if (exit.code !== 0) throw new Failure([errorOf(site, `helm ${args[0]}`, exit)]);
    return exit.stdout;
  };
  const [said, variables] = await Promise.all([ask("version", "--template", "{{.Version}}"), ask("env")]);
  const version = semver.coerce(said);
  if (!version || semver.lt(version, OLDEST)) throw mistake(`Helm ${said.trim()} is not supported.`, INSTALL_IT);
  const path = (name: string) => new RegExp(`^${name}="(.*)"$`, "m").exec(variables)?.[1] ?? "";
  const own = { repositories: path("HELM_REPOSITORY_CONFIG"), registries: path("HELM_REGISTRY_CONFIG") };
  return { ...site, attempt, version: version.version, major: version.major, own };
}

export function privatePaths({ context: { scratch } }: Site) {
  const [cache, config] = [join(scratch, "helm-cache"), join(scratch, "helm-config")];
  return {
    HELM_CACHE_HOME: cache,
    HELM_CONFIG_HOME: config,
    HELM_CONTENT_CACHE: join(cache, "content"),
    HELM_REPOSITORY_CACHE: join(cache, "repository"),
    HELM_REPOSITORY_CONFIG: join(config, "repositories.yaml"),
    KUBECACHEDIR: join(cache, "kube"),
  };
}

export function runHelm(helm: Helm, args: string[], options: Pick<Command, "mutates" | "log"> = {}): Promise<Exit> {
  const { shell, attempt, context } = helm;
  const diverting = Object.keys({ ...shell.env, ...attempt.env }).filter((name) => DIVERSIONS.test(name));
  const env = {
    ...attempt.env,
    ...Object.fromEntries(diverting.map((name) => [name, undefined])),
    ...privatePaths(helm),
    HELM_REGISTRY_CONFIG: helm.own.registries,
  };
  return shell.run({ run: ["helm", ...args], cwd: context.scratch, env, signal: attempt.signal, ...options });
}

/** What a command that must succeed wrote to stdout. */
export async function helmSays(helm: Helm, args: string[]): Promise<string> {
  const exit = await runHelm(helm, args);
  if (exit.code !== 0) throw new Failure([errorOf(helm, `helm ${args[0]}`, exit)]);
  return exit.stdout;
}

/** Stdout is never quoted: it may hold rendered Secrets. */
export function errorOf({ context }: Site, command: string, { code, stderr }: Exit): Diagnostic {
  const text = context.secrets.redact(stderr).replaceAll(`${context.scratch}/`, "");
  const [summary, ...rest] = text
    .slice(Math.max(0, text.search(/^Error: /m)))
    .replace(/^Error: /, "")
    .split("\n")
    .filter((line) => line.trim() !== "" && !/^(?:Use --debug flag|level=|WARNING: )/.test(line));
  const fallback = `${command} ${code === null ? "was stopped" : `exited with code ${code}`}`;
  return { summary: summary ?? fallback, ...(rest.length > 0 ? { detail: rest.join("\n") } : {}) };
}
