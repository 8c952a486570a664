import { join } from "node:path";
import semver from "semver";
import { DiagnosticsError, permanentError } from "../../kube/errors.ts";
import type { Diagnostic } from "../../model/diagnostic.ts";
import type { AttemptContext } from "../../model/engine.ts";
import type { Command, Exit } from "../../model/shell.ts";
import type { HelmStage } from "./stage.ts";

/** The first version with `--dry-run=server` and `--labels`. */
const MIN_HELM_VERSION = "3.13.0";
/** Each would override the kubeconfig's cluster, user or namespace, or make Helm print values. */
const UNSAFE_VARIABLES = /^HELM_(?:KUBE.*|NAMESPACE|DEBUG)$/;
const INSTALL_FIX = `Put Helm ${MIN_HELM_VERSION} or newer on PATH. In a workflow, azure/setup-helm does that.`;

/** A stage with the Helm binary that it uses, for one attempt. */
export interface HelmCli extends HelmStage {
  attempt: AttemptContext;
  version: string;
  major: number;
  /** The files in which the user's `helm repo add` and `helm registry login` store their settings and credentials. */
  userConfig: { repositories: string; registries: string };
}

export async function findHelm(stage: HelmStage, attempt: AttemptContext): Promise<HelmCli> {
  const { shell, context } = stage;
  if (!(await shell.which("helm", attempt.env))) throw permanentError("The program helm was not found.", INSTALL_FIX);
  const query = async (...args: string[]) => {
    const exit = await shell.run({
      run: ["helm", ...args],
      cwd: context.scratch,
      env: attempt.env,
      signal: attempt.signal,
    });
    if (exit.code !== 0) throw new DiagnosticsError([toHelmDiagnostic(stage, `helm ${args[0]}`, exit)]);
    return exit.stdout;
  };
  const [versionText, variables] = await Promise.all([query("version", "--template", "{{.Version}}"), query("env")]);
  const version = semver.coerce(versionText);
  if (!version || semver.lt(version, MIN_HELM_VERSION))
    throw permanentError(`Helm ${versionText.trim()} is not supported.`, INSTALL_FIX);
  const path = (name: string) => new RegExp(`^${name}="(.*)"$`, "m").exec(variables)?.[1] ?? "";
  const userConfig = { repositories: path("HELM_REPOSITORY_CONFIG"), registries: path("HELM_REGISTRY_CONFIG") };
  return { ...stage, attempt, version: version.version, major: version.major, userConfig };
}

export function privateHelmPaths({ context: { scratch } }: HelmStage) {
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

export function runHelm(helm: HelmCli, args: string[], options: Pick<Command, "mutates" | "log"> = {}): Promise<Exit> {
  const { shell, attempt, context } = helm;
  const unsafe = Object.keys({ ...shell.env, ...attempt.env }).filter((name) => UNSAFE_VARIABLES.test(name));
  const env = {
    ...attempt.env,
    ...Object.fromEntries(unsafe.map((name) => [name, undefined])),
    ...privateHelmPaths(helm),
    HELM_REGISTRY_CONFIG: helm.userConfig.registries,
  };
  return shell.run({ run: ["helm", ...args], cwd: context.scratch, env, signal: attempt.signal, ...options });
}

/** Returns the command's stdout. */
export async function runHelmOrThrow(helm: HelmCli, args: string[]): Promise<string> {
  const exit = await runHelm(helm, args);
  if (exit.code !== 0) throw new DiagnosticsError([toHelmDiagnostic(helm, `helm ${args[0]}`, exit)]);
  return exit.stdout;
}

/** Stdout is never quoted: it may hold rendered Secrets. */
export function toHelmDiagnostic({ context }: HelmStage, command: string, { code, stderr }: Exit): Diagnostic {
  const text = context.secrets.redact(stderr).replaceAll(`${context.scratch}/`, "");
  const [summary, ...rest] = text
    .slice(Math.max(0, text.search(/^Error: /m)))
    .replace(/^Error: /, "")
    .split("\n")
    .filter((line) => line.trim() !== "" && !/^(?:Use --debug flag|level=|WARNING: )/.test(line));
  const fallback = `${command} ${code === null ? "was stopped" : `exited with code ${code}`}`;
  return { summary: summary ?? fallback, ...(rest.length > 0 ? { detail: rest.join("\n") } : {}) };
}
