import { posix } from "node:path";
import { escapeGlob, globFromRoot, isWithin } from "../../../spec/paths.ts";
import { carry, describeOtherKeys, leaveBehind, projectText, textsAt, type AtlantisProject } from "./carry-over.ts";
import { carryWorkflow } from "./workflow.ts";

const HANDLED = [
  ...["name", "dir", "workspace", "workflow", "autoplan", "apply_requirements"],
  ...["terraform_version", "terraform_distribution", "depends_on", "execution_order_group"],
];
/** Beyond this many, a project waits only for the group just before its own. */
const MAX_AFTER = 20;

/** Puts a project's keys into its draft, or lists them there. */
export function carryProject(project: AtlantisProject): void {
  const { document, path, draft } = project;
  const carryKey = (from: string, to: string, change = (value: string) => value) => {
    const value = projectText(project, from);
    if (value !== undefined) carry(project, to, change(value), `${from}: ${value}`);
  };
  draft.knownAs = projectText(project, "name");
  if (projectText(project, "workspace") !== "default") carryKey("workspace", "workspace");
  draft.label = draft.settings.workspace && projectText(project, "workspace");
  carryKey("terraform_distribution", "binary", (name) => name.replace(/^opentofu$/, "tofu"));
  carryKey("terraform_version", "version", (version) => version.replace(/^v/, ""));
  carryWorkflow(project);
  carryAutoplan(project);
  for (const need of textsAt(document, [...path, "apply_requirements"]).filter((one) => one !== "approved"))
    leaveBehind(
      project,
      `\`apply_requirements: ${need}\`. Slipway applies after the merge, so the branch's rules decide.`,
    );
  for (const text of describeOtherKeys(document, path, HANDLED)) leaveBehind(project, text);
}

/** Slipway finds what a root reads in its own folder, so only patterns that leave it need a `watch`. */
function carryAutoplan(project: AtlantisProject): void {
  const { document, path, draft } = project;
  if (/^(?:false|no|off)$/i.test(projectText(project, "autoplan", "enabled") ?? ""))
    leaveBehind(
      project,
      "`autoplan.enabled: false`. Every affected cluster is planned; see `apply: manual` in the policy.",
    );
  for (const text of describeOtherKeys(document, [...path, "autoplan"], ["enabled", "when_modified"]))
    leaveBehind(project, text);
  const patterns = textsAt(document, [...path, "autoplan", "when_modified"]).map((pattern) => pattern.trim());
  patterns.forEach((pattern, index) => {
    const isExclusion = pattern.startsWith("!");
    const glob = globFromRoot(draft.dir, pattern.replace(/^!/, ""));
    const isTakenBack = isExclusion && patterns.slice(index).some((later) => !later.startsWith("!"));
    if (isTakenBack || glob.split("/")[0] === ".." || posix.isAbsolute(pattern) || pattern.includes("\\"))
      leaveBehind(project, `\`when_modified: ${pattern}\`. See \`watch\` and \`ignore\`.`);
    else if (isExclusion || !isWithin(glob, escapeGlob(draft.dir)))
      carry(project, isExclusion ? "ignore" : "watch", [glob], pattern);
  });
}

export function carryOrder(project: AtlantisProject, all: AtlantisProject[]): void {
  const { document, path, draft } = project;
  for (const name of textsAt(document, [...path, "depends_on"])) {
    const named = all.filter((other) => projectText(other, "name") === name);
    if (named.length === 0) leaveBehind(project, `\`depends_on: ${name}\`, which names no project that has a spec.`);
    draft.after.push(...named.map((other) => other.draft));
  }
  const groupOf = (one: AtlantisProject) => Number(projectText(one, "execution_order_group") ?? 0);
  const earlier = all.filter((other) => groupOf(other) < groupOf(project));
  const last = Math.max(...earlier.map(groupOf));
  draft.after.push(
    ...earlier.filter((other) => earlier.length <= MAX_AFTER || groupOf(other) === last).map((other) => other.draft),
  );
}
