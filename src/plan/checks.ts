import { stripVTControlCharacters } from "node:util";
import { formatDuration } from "../lib/duration.ts";
import { isIdleChange } from "../model/change.ts";
import { toNamedCheck, type CheckReport, type PolicyCheck } from "../model/check.ts";
import type { Disk } from "../model/disk.ts";
import type { Finding } from "../model/problem.ts";
import { Interrupted } from "../retry/attempts.ts";
import { within } from "../retry/deadline.ts";
import { timeoutOf } from "../retry/schedule.ts";
import type { StageRun } from "./cluster-run.ts";

const TAIL_LINES = 40;
const MAX_SUMMARY_BYTES = 1024 * 1024;
const SUMMARY_FILE = "check-summary.txt";

export interface CheckFolders {
  /** A checkout of the commit that the policy was read from, so that a change cannot rewrite its own checks. */
  policy: string;
  /** The tree that is planned. In the action it is a copy, so what a check reads there is no input, and what it writes is never applied. */
  source: string;
}

export interface Checks {
  commands: PolicyCheck[];
  folders(): Promise<CheckFolders>;
  /** In a check for drift, where a linter's objection to files that are applied already would pass for a difference. */
  onlyOfChanges?: boolean;
}

/**
 * Runs the policy's `checks` on the stage's last plan, and gives the objections. What else they say goes into
 * `checkReports`. They get neither the spec's `env` nor what `setup` exported.
 */
export async function runChecks(run: StageRun, checks: Checks): Promise<Finding[]> {
  const { clusterRun, stage, engine } = run;
  if (checks.commands.length === 0 || !engine.planFile) return [];
  if (checks.onlyOfChanges && run.lastPlan?.planned.changes.every(isIdleChange)) return [];
  const { host, cluster, secrets, scratch } = clusterRun;
  const [planFile, { policy: cwd, source }] = [await engine.planFile(), await checks.folders()];
  const env = {
    SLIPWAY_PLAN_JSON: planFile,
    SLIPWAY_SOURCE: source,
    SLIPWAY_SUMMARY: `${scratch}/${SUMMARY_FILE}`,
    SLIPWAY_CLUSTER: cluster.name,
    SLIPWAY_STAGE: stage.name,
    NO_COLOR: "1",
  };
  // The paths differ from run to run, and would make the same verdict read as a new one.
  const clean = (text: string) =>
    secrets.redact(stripVTControlCharacters(text)).replaceAll(planFile, "plan.json").replaceAll(`${source}/`, "");
  const timeoutMs = timeoutOf(run.policy, 1);
  const objections: Finding[] = [];
  for (const { name, run: command, level } of checks.commands.map(toNamedCheck)) {
    await host.disk.write(env.SLIPWAY_SUMMARY, "");
    const { value: exit, timedOut } = await within({ clock: host.clock, timeoutMs, signal: host.signal }, (signal) =>
      host.shell.run({ run: command, cwd, progress: {}, env, signal }),
    );
    if (host.signal.aborted) throw new Interrupted("cancelled");
    const summary = clean(await takeSummary(host.disk, scratch)).trimEnd();
    const outcome = exit.code === 0 && !timedOut ? "passed" : level === "warn" ? "warned" : "failed";
    const tail = clean(`${exit.stdout}\n${exit.stderr}`)
      .split(/[\r\n]+/)
      .filter(Boolean)
      .slice(-TAIL_LINES);
    const how = timedOut ? `did not finish within ${formatDuration(timeoutMs)}` : "failed";
    if (outcome === "failed") {
      objections.push({
        what: [`The check \`${name}\` ${how} on stage ${stage.name}.`, ...tail].join("\n"),
        fix: "Change the plan so that the check passes, or change the policy in a pull request of its own.",
      });
    }
    const warning = [...(timedOut ? [`It ${how}.`] : []), ...(summary ? [summary] : tail)];
    const report: CheckReport = {
      name,
      stage: stage.name,
      outcome,
      text: outcome === "warned" ? warning.join("\n") : summary,
    };
    if (summary || outcome === "warned") run.checkReports.push(report);
  }
  return objections;
}

/** A file that is cut could end in half a secret, so one that is too large is not read at all. */
async function takeSummary(disk: Disk, folder: string): Promise<string> {
  const path = `${folder}/${SUMMARY_FILE}`;
  const [found] = await disk.find(folder, [SUMMARY_FILE]);
  const isTooLarge = found !== undefined && found.size > MAX_SUMMARY_BYTES;
  const content = found && !found.escapes && !isTooLarge ? await disk.read(path) : undefined;
  await disk.remove(path);
  return isTooLarge ? "The summary is larger than 1 MiB, and is not shown." : new TextDecoder().decode(content);
}
