import { lstatSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import fleetWorkflow from "#workflows/fleet.yml";
import oneJobWorkflow from "#workflows/slipway.yml";
import { listSome } from "../flows/init/draft.ts";
import { proposeSpecs, type SpecProposal } from "../flows/init/propose-specs.ts";
import { findTeams, teamsNote, withAppInputs } from "../flows/init/teams.ts";
import { Problem } from "../model/problem.ts";
import type { Tree } from "../model/repo.ts";
import { escapeInvisible } from "../report/plain.ts";
import { readClusters } from "../spec/discover.ts";
import { createGit } from "../system/git/run.ts";
import { systemShell } from "../system/shell.ts";
import { openRepo } from "./context.ts";
import { openLocalClone } from "./local-clone.ts";
import { printOutput } from "./streams.ts";

export interface InitFlags {
  fleet?: boolean;
  action?: string;
  dryRun?: boolean;
}

const ACTION_PLACEHOLDER = "OWNER/slipway@v1";
const WORKFLOW_PATH = ".github/workflows/slipway.yml";
const POLICY_PATH = ".github/slipway.yaml";
const POLICY_TEXT = `dashboard: true # an issue that shows where each cluster stands

# Who must approve what. Every rule that matches a cluster applies, and later values win.
rules:
  - approvals: 1 # from OWNERS, else CODEOWNERS, else anyone with write access
  # - clusters: "prod*"
  #   approvers: [alice, bob]
  #   protect: ["aws_route53_zone.*"]
`;
const FLEET_RULE = `  # - environment: "{cluster}" # GitHub environments, which hold each cluster's credentials
  #   planEnvironment: "{cluster}-plan"
`;

export async function init({ fleet, action = ACTION_PLACEHOLDER, dryRun }: InitFlags): Promise<number> {
  if (!/^[\w.-]+\/[\w./-]+@[\w./-]+$/.test(action)) {
    throw new Problem({ what: `--action "${action}" names no action.`, fix: "Write it like acme/slipway@v1." });
  }
  const repo = await openRepo();
  const { root } = repo;
  const tree = await repo.workingTree();
  const { specs, notes } = await proposeSpecsForRepo(root, tree);
  if (specs.length === 0 && (await readClusters(tree)).all.length === 0) {
    throw new Problem({
      what: [
        "This repository has no Terraform root, Terragrunt unit, kustomization or chart, so nothing was written.",
        ...notes,
      ].join(" "),
      fix: "Run it in the repository that holds them, or write a NAME.slipway.yaml by hand.",
    });
  }

  const teams = await findTeams(tree);
  if (teams.length > 0) notes.push(teamsNote(teams));
  const shipped = fleet ? fleetWorkflow : oneJobWorkflow;
  const workflow = (teams.length > 0 ? withAppInputs(shipped) : shipped)
    .replaceAll(ACTION_PLACEHOLDER, action)
    .replace("[main]", () => `[${JSON.stringify(guessDefaultBranch(root)).replace(/^"(main|master)"$/, "$1")}]`);
  const files = [
    ...specs,
    {
      path: [POLICY_PATH.replace("yaml", "yml")].find((path) => tree.files.has(path)) ?? POLICY_PATH,
      text: POLICY_TEXT + (fleet ? FLEET_RULE : ""),
    },
    { path: (await findExistingWorkflow(tree, action)) ?? WORKFLOW_PATH, text: workflow },
  ];
  const lines = files.map(({ path, text }) => {
    // lstat, so that a dangling symlink counts as an existing file.
    if (lstatSync(join(root, path), { throwIfNoEntry: false })) return `Kept   ${path}, which exists`;
    if (dryRun) return `Would write ${path}:\n${text.replace(/^(?=.)/gm, "    ")}`;
    writeNewFile(join(root, path), text);
    if (path === WORKFLOW_PATH && action === ACTION_PLACEHOLDER)
      notes.push(`In ${path}, replace OWNER with the owner of the repository that you take Slipway from.`);
    return `Wrote  ${path}`;
  });
  const seen = dryRun ? undefined : (await (await openRepo()).workingTree()).files;
  const ignored = specs.filter(({ path }) => seen?.has(path) === false).map(({ path }) => path);
  if (ignored.length > 0)
    notes.push(
      `Git ignores ${listSome(ignored)}, so Slipway does not see them. Exempt them in .gitignore, as with \`!*.slipway.yaml\` and \`!*base.yaml\`.`,
    );
  if (notes.length > 0) lines.push("", "To check:", ...notes.map((note) => `  - ${note}`));
  if (!dryRun)
    lines.push(
      "",
      "Next: run `slipway plan`, which should find no changes. Add your cloud's login to the workflow, and open a pull request.",
    );
  printOutput(lines.join("\n").split("\n").map(escapeInvisible).join("\n"));
  return 0;
}

async function proposeSpecsForRepo(root: string, tree: Tree): Promise<SpecProposal> {
  const temp = mkdtempSync(join(tmpdir(), "slipway-"));
  const shell = systemShell({ env: process.env, dir: temp, withheld: [] });
  try {
    return await proposeSpecs(tree, openLocalClone(root, shell));
  } finally {
    rmSync(temp, { recursive: true, force: true });
  }
}

/** The remote's default branch as the clone knows it, else the usual one, else the one that is checked out. */
function guessDefaultBranch(root: string): string {
  const tryGit = (...args: string[]) => {
    try {
      return createGit(root, process.env).bytesSync(args).toString().trim();
    } catch {
      return "";
    }
  };
  return (
    tryGit("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD").replace(/^origin\//, "") ||
    ["main", "master"].find((name) => tryGit("rev-parse", "--quiet", "--verify", `refs/heads/${name}`)) ||
    tryGit("branch", "--show-current") ||
    "main"
  );
}

/** A workflow that runs Slipway already, under whatever name. */
async function findExistingWorkflow(tree: Tree, action: string): Promise<string | undefined> {
  for (const path of [...tree.files.keys()].filter((one) => /^\.github\/workflows\/[^/]+\.ya?ml$/.test(one))) {
    const text = Buffer.from(await tree.read(path)).toString();
    if (/uses:\s*["']?[\w.-]+\/slipway@/.test(text) || text.includes(action)) return path;
  }
  return undefined;
}

function writeNewFile(path: string, text: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag: "wx" });
  } catch (error) {
    throw new Problem({
      what: `${path} could not be written (${(error as NodeJS.ErrnoException).code}).`,
      fix: "Fix that, and run `slipway init` again. Files that were already written are kept.",
    });
  }
}
