import { formatDuration } from "../lib/duration.ts";
import type { Finding } from "../model/problem.ts";
import { Interrupted } from "../retry/attempts.ts";
import { within } from "../retry/deadline.ts";
import { timeoutOf } from "../retry/schedule.ts";
import type { StageRun } from "./cluster-run.ts";

const TAIL_LINES = 40;

export interface Checks {
  commands: string[];
  /** Gives a checkout of the commit that the policy was read from, so that a change cannot rewrite its own checks. */
  root(): Promise<string>;
}

/** Runs the policy's `checks` on the stage's last plan. They get neither the spec's `env` nor what `setup` exported. */
export async function runChecks({ clusterRun, stage, engine, policy }: StageRun, checks: Checks): Promise<Finding[]> {
  if (checks.commands.length === 0 || !engine.planFile) return [];
  const { host, cluster, secrets } = clusterRun;
  const env = { SLIPWAY_PLAN_JSON: await engine.planFile(), SLIPWAY_CLUSTER: cluster.name, SLIPWAY_STAGE: stage.name };
  const cwd = await checks.root();
  const timeoutMs = timeoutOf(policy, 1);
  const findings: Finding[] = [];
  for (const command of checks.commands) {
    const { value: exit, timedOut } = await within({ clock: host.clock, timeoutMs, signal: host.signal }, (signal) =>
      host.shell.run({ run: command, cwd, progress: {}, env: { ...env, NO_COLOR: "1" }, signal }),
    );
    if (host.signal.aborted) throw new Interrupted("cancelled");
    if (exit.code === 0 && !timedOut) continue;
    // eslint-disable-next-line no-control-regex
    const output = secrets.redact(`${exit.stdout}\n${exit.stderr}`.replace(/\x1b\[[\d;]*m/g, ""));
    // The path differs from run to run, and would make the same verdict read as a new one.
    const lines = output.replaceAll(env.SLIPWAY_PLAN_JSON, "plan.json").split("\n").filter(Boolean);
    const how = timedOut ? `did not finish within ${formatDuration(timeoutMs)}` : "failed";
    findings.push({
      what: [`The check \`${command}\` ${how} on stage ${stage.name}.`, ...lines.slice(-TAIL_LINES)].join("\n"),
      fix: "Change the plan so that the check passes, or change the policy in a pull request of its own.",
    });
  }
  return findings;
}
