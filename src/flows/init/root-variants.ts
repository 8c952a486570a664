import { posix } from "node:path";
import { memoize } from "../../lib/memoize.ts";
import type { TerraformRoot } from "./find-stages.ts";

/** One of the clusters that share a root. */
export interface RootVariant {
  /** Nothing when the root has one cluster, and no file names it. */
  label?: string;
  workspace?: string;
  varFiles: string[];
  backendFiles: string[];
}

/** What this clone shows of a root's workspaces. */
export interface LocalWorkspaces {
  /** Those with state on this machine, `default` included. */
  local: string[];
  selected?: string;
}

/** Words of a path that say what kind of file it is, or that it is shared, and so name no cluster. */
const GENERIC_WORD =
  /^(?:terraform|tofu|tf|auto|tfvars|vars?|variables|values|inputs|json|hcl|conf|configs?|backends?|tfbackend|envs?|environments?|clusters?|workspaces?|s3|gcs|azurerm|common|shared|globals?|defaults?|base|secrets?|)$/i;

function deriveLabel(dir: string, path: string): string {
  const parts = posix.relative(dir, path).split("/");
  const words = parts.flatMap((part) => part.split("."));
  const bare = words.map((word) =>
    word.replace(/^backend[-_]|[-_]backend$/i, "").replace(/^backend[-_]configs?$|^configs?$/, ""),
  );
  return bare.filter((word) => !GENERIC_WORD.test(word)).join("-");
}

function isBackendFile(dir: string, path: string): boolean {
  return /backend/i.test(posix.relative(dir, path));
}

/** Tells a root's clusters apart by its var files, its backend settings and its workspaces. */
export function findRootVariants(
  root: TerraformRoot,
  { local, selected }: LocalWorkspaces,
): { variants: RootVariant[]; guessed: boolean } {
  const groups = new Map<string, RootVariant>();
  const group = (label: string) => memoize(groups, label, () => ({ label, varFiles: [], backendFiles: [] }));
  for (const path of root.settingsFiles) {
    group(deriveLabel(root.dir, path))[isBackendFile(root.dir, path) ? "backendFiles" : "varFiles"].push(path);
  }
  const shared = group("");
  groups.delete("");
  const known = new Set([...local, ...(selected ? [selected] : [])]);
  known.delete("default");
  const [lone, second] = groups.values();
  if (lone && !second && local.length <= 1 && !known.has(lone.label ?? "") && known.size === 1) {
    lone.workspace = [...known][0];
  } else for (const name of known) group(name).workspace = name;

  // Clusters of one root that have no backend settings of their own can only differ by workspace.
  const unplaced = [...groups.values()].filter((one) => !one.workspace && one.backendFiles.length === 0);
  const guessed = unplaced.length > 0 && (groups.size > 1 || root.usesWorkspaces);
  if (guessed) for (const one of unplaced) one.workspace = one.label;

  const own = [...groups.values()].map((one) => ({
    ...one,
    varFiles: [...shared.varFiles, ...one.varFiles],
    backendFiles: [...shared.backendFiles, ...one.backendFiles],
  }));
  const hasDefault = own.length === 0 || (local.includes("default") && own.every(({ workspace }) => workspace));
  return { variants: [...(hasDefault ? [{ ...shared, label: undefined }] : []), ...own], guessed };
}
