import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Change } from "../../model/change.ts";
import { holderOf, type ScriptSettings } from "../../model/cluster.ts";
import { failed, succeeded, type Diagnostic } from "../../model/diagnostic.ts";
import type { ApplyReport, Engine, StageContext, AttemptContext } from "../../model/engine.ts";
import type { PlannedStage } from "../../model/plan.ts";
import type { Command, Shell } from "../../model/shell.ts";
import { ABSENT, valueOf } from "../../model/value.ts";
import { readBoundedOutput } from "../../system/bounded-output.ts";
import { looksLikeCrash, normalizeOutput } from "./output.ts";

const ADDRESS = "script";
const TAIL_LINES = 30;
const HAS_CHANGES = 2;
const KILLED_CODE = 137;
const NO_OUTPUT = "The plan command reports changes, and printed nothing.";
const FIXES: Record<number, string> = {
  126: "Make the script executable, with chmod +x, and commit that.",
  127: "Install the program, or correct its path. Commands run in the spec's folder.",
};
const KILLED: Diagnostic = {
  summary: "The apply command was killed, so what it had begun may be half done.",
  class: "needs-person",
  fix: "Check what it left behind, then unlock the cluster.",
};

/** Any tool that can say what it would change, and then change it. */
export function scriptEngine(context: StageContext, settings: ScriptSettings, shell: Shell): Engine {
  const log = join(context.scratch, "apply");
  const codeFile = `${log}.code`;
  let lastPlan: { destroy: boolean; changes: Change[] } | undefined;

  const holder = (step: "plan" | "apply") => holderOf(context.cluster, `script.${step}`, context.stage);

  const run = (command: Pick<Command, "run" | "mutates" | "log">, destroy: boolean, attempt: AttemptContext) =>
    shell.run({
      ...command,
      cwd: join(context.root, holder(command.mutates ? "apply" : "plan").dir),
      env: {
        ...attempt.env,
        SLIPWAY_TIMEOUT: String(Math.ceil(attempt.timeoutMs / 1000)),
        SLIPWAY_STATE: destroy ? "absent" : "present",
      },
      signal: attempt.signal,
      onLine: (line) => context.print(context.secrets.redact(stripVTControlCharacters(line))),
    });

  const describeFailure = (step: "plan" | "apply", code: number | null, lines: string[]): Diagnostic => ({
    summary: `The ${step} command ${code === null ? "was stopped" : `exited with code ${code}`}`,
    detail: lines.slice(-TAIL_LINES).map(context.secrets.redact).join("\n"),
    at: { file: holder(step).file, key: `script.${step}` },
    ...(code !== null && FIXES[code] ? { fix: FIXES[code] } : {}),
  });

  const buildApplyReport = (code: number | null, output: string, killed: boolean): ApplyReport => ({
    outcome:
      code === 0
        ? succeeded(undefined)
        : failed(...(killed ? [KILLED] : []), describeFailure("apply", code, normalizeOutput(output, context))),
    started: [ADDRESS],
    completed: code === 0 ? [ADDRESS] : [],
    ...(code && !killed ? { unfinished: { [ADDRESS]: { outcome: "failed" } } } : {}),
    killed,
  });

  return {
    init: () => Promise.resolve(succeeded(undefined)),
    outputs: () => Promise.resolve(succeeded({})),

    async plan({ destroy, only }, attempt) {
      lastPlan = undefined;
      rmSync(`${log}.out`, { force: true });
      let changes: Change[] = [];
      if (!only || only.includes(ADDRESS)) {
        const { code, stdout, stderr } = await run({ run: `exec 2>&1; ${settings.plan}` }, destroy, attempt);
        const lines = normalizeOutput(`${stdout}\n${stderr}`, context);
        // The output of an interrupted command is not a plan, whatever its exit code.
        if (attempt.signal.aborted) return failed(describeFailure("plan", null, lines));
        if (code === HAS_CHANGES && !looksLikeCrash(lines)) changes = [buildChange(lines, destroy)];
        else if (code !== 0) return failed(describeFailure("plan", code, lines));
      }
      lastPlan = { destroy, changes };
      return succeeded(buildPlan(changes));
    },

    async apply(attempt, onChange) {
      if (context.phase !== "apply") return notApplied("A stage that was opened for planning cannot be applied.");
      if (!lastPlan) return notApplied("There is no plan to work from: the last one failed, or none was made.");
      if (lastPlan.changes.length === 0)
        return { outcome: succeeded(undefined), started: [], completed: [], killed: false };
      if (attempt.signal.aborted) return notApplied("The run ended before the apply command began.");
      rmSync(codeFile, { force: true });
      onChange(ADDRESS, "started");
      const command = { run: withExitCodeFile(settings.apply, codeFile), mutates: true, log };
      const { code, stdout, stderr } = await run(command, lastPlan.destroy, attempt);
      onChange(ADDRESS, code === 0 ? "completed" : "failed");
      return buildApplyReport(
        code,
        `${stdout}\n${stderr}`,
        code === KILLED_CODE || (code === null && !attempt.signal.aborted),
      );
    },

    recoverApply() {
      const output = readBoundedOutput(`${log}.out`);
      if (output === undefined) return Promise.resolve(notApplied("The run ended before the apply command began."));
      const written = readIfExists(codeFile)?.trim();
      const code = written ? Number(written) : null;
      return Promise.resolve(buildApplyReport(code, output, code === null || code === KILLED_CODE));
    },
  };
}

function buildChange(lines: string[], destroy: boolean): Change {
  const after = valueOf(lines.length > 0 ? lines : [NO_OUTPUT]);
  return {
    address: ADDRESS,
    type: ADDRESS,
    action: destroy ? "delete" : "update",
    attributes: [{ path: ["output"], before: ABSENT, after, forces: false }],
  };
}

function buildPlan(changes: Change[]): PlannedStage {
  const nothingElse = { drift: [], outputs: [], hooks: [], notes: [], pins: {}, blank: false };
  return { kind: "planned", changes, addresses: [ADDRESS], ...nothingElse };
}

/** The exit code goes to a file as well, since the process that waits for it may be gone by then. */
function withExitCodeFile(command: string, file: string): string {
  return `trap : INT; /bin/sh -c ${shellQuote(command)} 2>&1; code=$?; echo $code > ${shellQuote(file)}; exit $code`;
}

function shellQuote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

function readIfExists(file: string): string | undefined {
  return existsSync(file) ? readFileSync(file, "utf8") : undefined;
}

function notApplied(summary: string): ApplyReport {
  return { outcome: failed({ summary }), started: [], completed: [], killed: false };
}
