import { clusterSchema } from "../../../spec/cluster-schema.ts";
import { isMapping, type YamlDocument, type KeyPath } from "../../../spec/document.ts";
import type { Layout } from "../../../spec/layout.ts";
import { addRemark, type SpecDraft, type DraftSetting } from "../draft.ts";
import { toSpecData } from "../spec-text.ts";

/** One project of atlantis.yaml, on its way into a draft. */
export interface AtlantisProject {
  layout: Layout;
  document: YamlDocument;
  path: KeyPath;
  draft: SpecDraft;
}

/** What takes the place of a key that a spec cannot hold. */
const INSTEAD: Record<string, string> = {
  automerge: "Use GitHub's auto-merge: Slipway applies after the merge, unless the policy says `apply: before-merge`.",
  parallel_plan: "See the action's input `parallel`.",
  parallel_apply: "See the action's input `parallel`.",
  delete_source_branch_on_merge: "It is a setting of the repository on GitHub.",
  abort_on_execution_order_fail: "A cluster always waits for those in its `after`.",
  branch: "Only the default branch is applied.",
  repo_locking: "No pull request locks a cluster.",
  repo_locks: "No pull request locks a cluster.",
  plan_requirements: "Every pull request of a writer is planned.",
  import_requirements: "An `import` block is approved like any change.",
  custom_policy_check: "See `checks` in the policy.",
  policy_check: "See `checks` in the policy.",
};

export function projectText({ document, path }: AtlantisProject, ...keys: string[]): string | undefined {
  const value = document.get([...path, ...keys]);
  return typeof value === "string" ? value : undefined;
}

export function textsAt(document: YamlDocument, path: KeyPath): string[] {
  return [document.get(path)].flat().filter((value) => typeof value === "string");
}

/** The keys of a mapping other than the `handled`, each with what takes its place. */
export function describeOtherKeys(document: YamlDocument, path: KeyPath, handled: string[]): string[] {
  const data = document.get(path);
  return Object.keys(isMapping(data) ? data : {})
    .filter((key) => !handled.includes(key))
    .map((key) => `\`${key}\`. ${Object.hasOwn(INSTEAD, key) ? INSTEAD[key] : "A spec has nothing like it."}`);
}

export function leaveBehind({ draft }: AtlantisProject, text: string): void {
  addRemark(draft, "NOT CARRIED OVER", text);
}

/** Sets a key, or adds to its list. If a spec cannot hold it, `written` is listed instead. */
export function carry(project: AtlantisProject, key: string, value: DraftSetting["value"], written: string): void {
  const { engine, settings } = project.draft;
  const known = settings[key]?.value;
  const setting = { value: Array.isArray(known) && Array.isArray(value) ? [...new Set([...known, ...value])] : value };
  if (clusterSchema.safeParse(toSpecData(engine, { [key]: setting })).success) settings[key] = setting;
  else leaveBehind(project, `\`${written}\`, which a ${engine} stage cannot take.`);
}
