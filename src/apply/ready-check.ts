import { holderOf, type ReadyCheck } from "../model/cluster.ts";
import type { Diagnostic } from "../model/diagnostic.ts";
import type { AttemptContext } from "../model/engine.ts";
import type { StageRun } from "../plan/cluster-run.ts";
import { describeUnready, listNodes } from "../plan/nodes.ts";

const MAX_LINES = 15;
const MAX_LINE_LENGTH = 300;
/** The shell's own words for a command line that it cannot run. A script's or a remote shell's begin otherwise. */
const CANNOT_RUN = /^\/bin\/sh: .*(?:not found|No such file|Permission denied|syntax error)/im;

export interface CheckFailure {
  reason: string;
  /** A command's last lines, if it printed several. */
  output?: string;
  /** Set when waiting will not help. */
  fix?: string;
}

export function describeCheck(check: ReadyCheck): string {
  if ("nodes" in check) return `${check.nodes.min} ready ${check.nodes.min === 1 ? "node" : "nodes"}`;
  return "http" in check ? check.http : `the command ${check.command}`;
}

/** Runs a check once, and gives why it does not pass. An error is a reason to wait: a new cluster refuses much at first. */
export async function runReadyCheck(
  { clusterRun, stage }: StageRun,
  check: ReadyCheck,
  attempt: AttemptContext,
): Promise<CheckFailure | undefined> {
  const because = (why: string | Diagnostic[]) => ({
    reason: `${describeCheck(check)}: ${typeof why === "string" ? why : why.map(({ summary }) => summary).join("; ")}`,
  });
  if ("http" in check) {
    const answer = await clusterRun.host.probe.http(check.http, attempt);
    return answer.ok ? undefined : because(answer.diagnostics);
  }
  if ("nodes" in check) {
    const nodes = await listNodes(clusterRun, attempt);
    if (!nodes.ok) return because(nodes.diagnostics);
    const ready = nodes.value.filter((node) => node.ready).length;
    const others = describeUnready(nodes.value);
    return ready >= check.nodes.min
      ? undefined
      : because(`${ready} of ${nodes.value.length} are ready${others && `, and not ${others}`}`);
  }
  if (clusterRun.cluster.kubeconfig) await clusterRun.loadKubeconfig(attempt);
  const cwd = `${clusterRun.root}/${holderOf(clusterRun.cluster, "ready", stage).dir}`;
  const { code, stdout, stderr } = await clusterRun.host.shell.run({
    run: check.command,
    progress: {},
    cwd,
    env: attempt.env,
    signal: attempt.signal,
  });
  if (code === 0) return undefined;
  const lines = clusterRun.secrets
    .redact(`${stdout}\n${stderr}`)
    .split("\n")
    .filter((line) => line.trim())
    .slice(-MAX_LINES)
    .map((line) => line.slice(0, MAX_LINE_LENGTH));
  const cannotRun = [2, 126, 127].includes(code ?? 0) && CANNOT_RUN.test(stderr.slice(-1000));
  return {
    ...because(`it exits with code ${code}${lines.length > 0 ? `, saying: ${lines.at(-1)}` : ""}`),
    ...(lines.length > 1 && { output: lines.map((line) => `| ${line}`).join("\n") }),
    ...(cannotRun && { fix: "Correct the `ready` command, or install what it runs and make that executable." }),
  };
}
