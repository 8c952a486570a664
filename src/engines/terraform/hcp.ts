import { failed, succeeded, type Diagnostic, type Outcome } from "../../model/diagnostic.ts";
import type { Exit } from "../../model/shell.ts";
import type { TerraformCli } from "./cli.ts";
import { parseTerraformErrors } from "./diagnostics.ts";
import { memberOf } from "./json.ts";
import type { ResolvedBackend } from "./state-location.ts";

/* HCP Terraform, Terraform Enterprise and their like: the `cloud` block, and the `remote` backend. */

/** Only a plan that would run remotely ends in one of these, and it does before anything is uploaded. */
const REFUSED_REMOTELY =
  /^(?:Custom parallelism values|Saving a generated plan|Saved plans not allowed|Insufficient rights to generate a plan)/;
const DEFAULT_PARALLELISM = 10;

export function isHcp(backend: string | undefined): boolean {
  return backend === "cloud" || backend === "remote";
}

/** Whether the configuration has one workspace, which is there once `init` has run, and no set to list. */
export function hasSingleWorkspace(backend: ResolvedBackend): boolean {
  return isHcp(backend.type) && !selectorOf(backend, "tags") && !selectorOf(backend, "prefix");
}

/** The workspace that the engine must be told. The engine calls a `name`d one by that name under `cloud` alone. */
export function resolveHcpWorkspace(cli: TerraformCli, backend: ResolvedBackend): Outcome<string> {
  const { type, workspace } = backend;
  if (!isHcp(type)) return succeeded(workspace);
  const name = selectorOf(backend, "name");
  if (typeof name !== "string" || !name)
    return workspace === "default" ? failed(workspaceNotNamed(cli)) : succeeded(workspace);
  const own = type === "cloud" ? name : "default";
  if (workspace === "default" || workspace === own) return succeeded(own);
  return failed({
    summary: `The stage's workspace is "${workspace}", but the root's \`workspaces\` block has only the name "${name}".`,
    class: "permanent",
    at: { file: cli.stage.context.cluster.file },
    fix: `Remove \`workspace\` from the stage, or select several workspaces with \`${type === "cloud" ? "tags" : "prefix"}\`.`,
  });
}

export function workspaceNotNamed({ stage }: TerraformCli): Diagnostic {
  return {
    summary: "The root names no workspace of HCP Terraform, and neither does the stage.",
    class: "permanent",
    at: { file: stage.context.cluster.file },
    fix: "Give the stage a `workspace` in the spec, or the root's `workspaces` block a `name`.",
  };
}

export function workspaceNotFound({ stage, workspace }: TerraformCli): Diagnostic {
  return {
    summary: `HCP Terraform shows this token no workspace "${workspace}" among those that the root selects.`,
    class: "permanent",
    at: { file: stage.context.cluster.file },
    fix: "Create it there, with the root's tags or prefix and the execution mode Local, or correct `workspace` in the spec.",
  };
}

/**
 * No command tells a workspace's execution mode, and a remote `plan -out` would upload the root and queue a run. But a
 * remote plan refuses any parallelism except the default, while a local one is the same at any.
 */
export function flagsAgainstRemoteRuns({ type, env }: ResolvedBackend): string[] {
  if (!isHcp(type)) return [];
  const given = `${env.TF_CLI_ARGS_plan ?? ""} ${env.TF_CLI_ARGS ?? ""}`;
  const wanted = Number(/-parallelism[=\s]+["']?([1-9]\d*)/.exec(given)?.[1] ?? DEFAULT_PARALLELISM);
  return [`-parallelism=${wanted === DEFAULT_PARALLELISM ? wanted - 1 : wanted}`];
}

/** Nothing when the plan failed for another reason. */
export function explainRemoteExecution(
  cli: TerraformCli,
  backend: ResolvedBackend,
  exit: Exit,
): Diagnostic | undefined {
  if (!isHcp(backend.type)) return undefined;
  if (!parseTerraformErrors(exit, cli.stage).some(({ summary }) => REFUSED_REMOTELY.test(summary))) return undefined;
  const [name, prefix] = ["name", "prefix"].map((key) => selectorOf(backend, key) as string | null | undefined);
  return {
    summary: `The workspace "${name || (prefix ?? "") + backend.workspace}" runs its plans remotely, in HCP Terraform or on its agents.`,
    detail: "Slipway can hold an apply to what was approved only if it runs the engine itself.",
    class: "permanent",
    at: { file: cli.stage.context.cluster.file },
    fix: "In the workspace's general settings, set the execution mode to Local; its state stays there. Its variables then have no effect, so give them to the stage as `vars` or `env`.",
  };
}

function selectorOf({ config }: ResolvedBackend, key: string): unknown {
  return memberOf([memberOf(config, "workspaces")].flat()[0], key);
}
