import { Command, CommanderError, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { findingsOf, Problem } from "../model/problem.ts";
import { jsonText, resultJson } from "../report/json.ts";
import { findingsText } from "../report/terminal.ts";
import { apply, type ApplyFlags } from "./apply.ts";
import type { InitFlags } from "./init.ts";
import { listInputs } from "./inputs.ts";
import { list, validate } from "./inspect.ts";
import { output, type OutputFlags } from "./output.ts";
import { plan, type PlanFlags } from "./plan.ts";
import { render } from "./render.ts";
import { log, status } from "./status.ts";
import { printError, printOutput } from "./streams.ts";

const HELP_FOOTER = `
Examples:
  slipway init                          start on an existing repository
  slipway plan 'prod*'                  plan the clusters that match
  slipway list --changed-since main     name the clusters that your edits affect
  slipway plan --out plan.json          save a plan, and then
  slipway apply --plan plan.json        apply no more than it covers

Environment:
  SLIPWAY_VERBOSE=1   also print the engines' own output
  NO_COLOR=1          print no colour on a terminal

Exit codes:
  0  done
  1  failed: bad input, an engine's error, not ready, not converged
  2  has changes, with --detailed-exitcode
  3  blocked: not covered, protected`;

/** Returns the exit code. */
export async function runCli(args: string[]): Promise<number> {
  let code = 0;
  const keepExitCode =
    <A extends unknown[]>(command: (...commandArgs: A) => Promise<number>) =>
    async (...commandArgs: A) =>
      void (code = await command(...commandArgs));
  const jsonOption = new Option("--json", "print one JSON object, also on failure");

  const program = new Command("slipway")
    .description("Plan and apply the clusters of the git repository that you are in.")
    .version(manifest.version)
    .addHelpText("after", HELP_FOOTER)
    .showHelpAfterError("See `slipway --help`.")
    .exitOverride();
  program
    .command("init")
    .description("write specs, a policy and the workflow for what the repository holds; it overwrites nothing")
    .option("--fleet", "write the workflow that gives each cluster a job of its own")
    .option("--action <owner/repo@ref>", "where the workflow takes Slipway from")
    .option("--dry-run", "print the files, and write none")
    .action(keepExitCode(async (flags: InitFlags) => (await import("./init.ts")).init(flags)));
  program.command("validate").description("check all specs and the policy").action(keepExitCode(validate));
  program
    .command("list")
    .description("name the clusters, one a line")
    .option("--changed-since <ref>", "only those that are affected between REF and the working tree")
    .action(keepExitCode((flags: { changedSince?: string }) => list(flags)));
  program
    .command("plan")
    .description("show what an apply would change")
    .argument("[cluster...]", "by default, all")
    .option("--out <file>", "save the plan's fingerprints, for apply --plan; it holds no secret")
    .addOption(jsonOption)
    .addOption(new Option("--markdown", "print the pull request comment").conflicts("json"))
    .option("--detailed-exitcode", "exit with 2 when there are changes")
    .option("--replace <address>", "replace this object; may be given more than once", collect)
    .addOption(targetOption())
    .addOption(stageOption())
    .option("--upgrade", "re-resolve version ranges")
    .action(keepExitCode((names: string[], flags: PlanFlags) => plan(names, flags)));
  program
    .command("apply")
    .description("make clusters match the working tree, and write their assets")
    .argument("[cluster...]", "by default, all, or those in the plan file")
    .option("--plan <file>", "apply only what this file covers")
    .addOption(new Option("--yes", "apply the first plan without asking").conflicts("plan"))
    .addOption(targetOption().conflicts("plan"))
    .addOption(stageOption().conflicts("plan"))
    .option("--allow-destroy", "allow protected objects to be deleted or replaced")
    .option("--allow-skew", "allow a rollback or a skipped minor version, where the platform supports it")
    .option(
      "--break-glass",
      "apply although pull requests run these clusters; it is recorded, and voids open approvals",
    )
    .option("--reason <text>", "why the glass is broken, for the issue that asks for a review")
    .addOption(jsonOption)
    .action(keepExitCode((names: string[], flags: ApplyFlags) => apply(names, flags)));
  program
    .command("status")
    .description("say where each cluster stands: applied, due, parked, locked or drifted")
    .argument("[cluster...]", "by default, all")
    .addOption(jsonOption)
    .action(keepExitCode((names: string[], flags: { json?: boolean }) => status(names, flags)));
  program
    .command("log")
    .description("say who approved and applied what, and when")
    .argument("[cluster]", "by default, all")
    .addOption(jsonOption)
    .action(keepExitCode((name: string | undefined, flags: { json?: boolean }) => log(name, flags)));
  program
    .command("inputs")
    .description("list the files that affect a cluster, each with the reason")
    .argument("<cluster>")
    .addOption(jsonOption)
    .action(keepExitCode((name: string, flags: { json?: boolean }) => listInputs(name, flags)));
  program
    .command("output")
    .description("print a cluster's outputs, or the value of one")
    .argument("<cluster>")
    .argument("[stage.name]", "print only this value, even if it is sensitive; a string has no quotes")
    .option("--json", "print JSON")
    .option("--show-sensitive", "list the values of sensitive outputs too")
    .action(
      keepExitCode((name: string, wanted: string | undefined, flags: OutputFlags) => output(name, wanted, flags)),
    );
  program
    .command("render")
    .description("print the pull request comment for the output of `terraform show -json`")
    .argument("<plan.json>")
    .addOption(jsonOption)
    .action(keepExitCode((file: string, flags: { json?: boolean }) => render(file, flags)));

  try {
    await program.parseAsync(args, { from: "user" });
    return code;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return 0;
    const usageProblem =
      error instanceof CommanderError && new Problem({ what: error.message, fix: "See `slipway --help`." });
    const findings = findingsOf(usageProblem || error);
    if (!usageProblem) printError(findingsText(findings));
    if (args.includes("--json")) printOutput(jsonText(resultJson([], findings)));
    return 1;
  }
}

function targetOption(): Option {
  return new Option(
    "--target <address>",
    "only this object and what it depends on; may be given more than once",
  ).argParser(collect);
}

function stageOption(): Option {
  return new Option("--stage <name>", "only this stage; may be given more than once").argParser(collect);
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
