import { memoize } from "../../lib/memoize.ts";
import type { Layout } from "../../spec/layout.ts";
import { isWithin } from "../../spec/paths.ts";
import { addRemark, listSome, newDraft, type SpecDraft } from "./draft.ts";
import type { SettingsFile } from "./settings-files.ts";
import { shapeOf, type TerraformFolder } from "./terraform-folders.ts";
import { findWorkspaceNames, usesWorkspaces } from "./workspace-names.ts";

/** What this clone shows of a root's workspaces. */
export interface LocalWorkspaces {
  /** Those with state on this machine, `default` included. */
  local: string[];
  selected?: string;
}

/** One of the clusters that share a root. */
interface RootVariant {
  label?: string;
  workspace?: { value: string; guess?: string };
  files: SettingsFile[];
}

const COMPARE = "Compare `workspace list`.";

/** Tells a root's clusters apart by its var files, its backend settings and its workspaces. */
export function draftRootVariants(
  layout: Layout,
  root: TerraformFolder,
  files: SettingsFile[],
  clone: LocalWorkspaces,
): SpecDraft[] {
  const shared = files.filter(({ label }) => !label);
  const variants = findVariants(layout, root, files, clone);
  const isOneState = root.backend?.workspaces === "none" && variants.length > 1 && variants.every(lacksBackendFile);
  const hasDefault =
    variants.length === 0 || (clone.local.includes("default") && variants.every(({ workspace }) => workspace));
  const all: RootVariant[] = isOneState ? [{ files: [] }] : [...(hasDefault ? [{ files: [] }] : []), ...variants];
  return all.map(({ label, workspace, files: own }) => {
    const draft = newDraft("terraform", root.dir, {
      label,
      shape: shapeOf(root),
      settings: workspace && { workspace },
    });
    for (const kind of ["varFiles", "backendConfig"]) {
      const value = [...shared, ...own].filter((file) => file.kind === kind).map(({ path }) => path);
      const isOutside = value.some((path) => !isWithin(path, root.dir));
      if (value.length > 0)
        draft.settings[kind] = {
          value,
          guess: isOutside ? "From outside its folder. Check that they are its own." : undefined,
        };
    }
    if (isOneState) {
      const unused = listSome(variants.flatMap((one) => one.files.map(({ path }) => path)));
      addRemark(
        draft,
        "GUESS",
        `Its backend holds one state, and nothing says which of ${unused} it is applied with. Add \`varFiles\`.`,
      );
    } else if (variants.length === 0 && !clone.local.includes("default") && usesWorkspaces(root)) {
      const what = root.backend?.workspaces === "required" ? "Its backend needs a workspace" : "It uses workspaces";
      addRemark(
        draft,
        "GUESS",
        `${what}, and the repository names none. Set \`workspace\`, in a spec for each of \`workspace list\`.`,
      );
    }
    return draft;
  });
}

function lacksBackendFile({ files }: RootVariant): boolean {
  return files.every(({ kind }) => kind !== "backendConfig");
}

function findVariants(
  layout: Layout,
  root: TerraformFolder,
  files: SettingsFile[],
  { local, selected }: LocalWorkspaces,
): RootVariant[] {
  const byLabel = new Map<string, RootVariant>();
  const variant = (label: string) => memoize(byLabel, label, () => ({ label, files: [] }));
  for (const file of files) if (file.label) variant(file.label).files.push(file);
  if (root.backend?.workspaces === "none") return [...byLabel.values()];

  if (byLabel.size === 0 && local.length === 0) {
    const guess = `The root's code names it, but it may be gone, and there may be others. ${COMPARE}`;
    for (const value of findWorkspaceNames(layout, root)) variant(value).workspace = { value, guess };
  }
  const known = [...new Set([...local, ...(selected ? [selected] : [])])].filter((name) => name !== "default");
  const [lone, second] = byLabel.values();
  if (lone?.files.length && !second && local.length <= 1 && known.length === 1 && known[0])
    lone.workspace = { value: known[0] };
  else for (const value of known) variant(value).workspace = { value };

  // Clusters of one root that have no backend settings of their own can only differ by workspace.
  const isDefaultOnly = byLabel.size === 1 && local.includes("default");
  const isKeyedAtInit = root.backend?.isEmpty === false && root.backend.lacks.length > 0;
  for (const [label, one] of isDefaultOnly ? [] : byLabel) {
    const needsOne = lacksBackendFile(one)
      ? (byLabel.size > 1 && !isKeyedAtInit) || usesWorkspaces(root)
      : root.backend?.workspaces === "required" || findWorkspaceNames(layout, root).includes(label);
    if (needsOne) one.workspace ??= workspaceNamedAfter(label);
  }
  return [...byLabel.values()];
}

export function workspaceNamedAfter(label: string): { value: string; guess: string } {
  return {
    value: label.replace(/^\W+/, "").replace(/[^\w.-]+/g, "-") || "default",
    guess: `Named after its var file. ${COMPARE}`,
  };
}
