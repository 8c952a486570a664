import { posix } from "node:path";
import { isAutoLoadedVarFile } from "../../inputs/filter.ts";
import { parseHcl } from "../../lib/hcl/items.ts";
import { memoize } from "../../lib/memoize.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Layout } from "../../spec/layout.ts";
import { isWithin, pathAndAncestors } from "../../spec/paths.ts";
import { isEnvironmentWord } from "./draft.ts";
import { isSample, readTextFiles, type TextFile } from "./repository-files.ts";
import type { TerraformFolder } from "./terraform-folders.ts";

/** A var file or backend settings that the engine does not load by itself. */
export interface SettingsFile {
  path: string;
  kind: "varFiles" | "backendConfig";
  /** The cluster that it is for, or "" for each of the root's. */
  label: string;
}

const CANDIDATE = /\.(?:tfvars(?:\.json)?|tfbackend|hcl|conf|config|backend)$/;
const SAMPLE_FILE = /(?:^|[/._-])(?:example|sample|template)s?[._-][^/]*$/;
const STATE_KEY = /^(?:bucket|key|prefix|path|storage_account_name|container_name|address|conn_str|schema_name)$/;
/** Words of a path that say what kind of file it is, or that it is shared, and so name no cluster. */
const GENERIC_WORD =
  /^(?:terraform|tofu|tf|auto|tfvars|vars?|variables|values|inputs|main|json|hcl|conf|configs?|backends?|tfbackend|envs?|environments?|clusters?|workspaces?|s3|gcs|azurerm|common|shared|globals?|defaults?|base|secrets?|)$/i;
const AFFIX =
  /^(?:(?:backend|config|terraform|tfvars|vars|env)[-_])+|(?:[-_](?:backend|config|tfvars|vars|secrets?))+$/gi;

/** By root. A file outside every folder of Terraform goes to the only root, or to those that declare its variables. */
export async function findSettingsFiles(
  layout: Layout,
  paths: string[],
  folders: Map<string, TerraformFolder>,
  roots: TerraformFolder[],
): Promise<Map<string, SettingsFile[]>> {
  const byRoot = new Map<string, Omit<SettingsFile, "label">[]>();
  const candidates = paths.filter((path) => CANDIDATE.test(path) && !SAMPLE_FILE.test(path) && !isSample(path));
  for (const file of await readTextFiles(layout, candidates)) {
    const { path } = file;
    const holder = pathAndAncestors(posix.dirname(path)).find((dir) => folders.has(dir));
    if (holder === posix.dirname(path) && isAutoLoadedVarFile(path)) continue;
    const keys = listAssignedKeys(file);
    const declares = ({ variables }: TerraformFolder) => keys.length > 0 && keys.every((key) => variables.has(key));
    const isFor = (root: TerraformFolder) =>
      holder === undefined ? roots.length === 1 || declares(root) : root.dir === holder;
    for (const root of roots.filter(isFor)) {
      const isBackend =
        path.endsWith("backend") ||
        (!declares(root) &&
          (/backend/i.test(posix.relative(`/${root.dir}`, `/${path}`)) ||
            (root.backend !== undefined &&
              keys.some((key) => STATE_KEY.test(key)) &&
              !keys.some((key) => root.variables.has(key)) &&
              !path.includes(".tfvars"))));
      if (isBackend || path.includes(".tfvars"))
        memoize(byRoot, root.dir, () => []).push({ path, kind: isBackend ? "backendConfig" : "varFiles" });
    }
  }
  return new Map([...byRoot].map(([dir, files]) => [dir, labelFiles(dir, files)]));
}

export function listAssignedKeys({ path, text }: TextFile): string[] {
  if (path.endsWith(".json")) return unlessThrown(() => Object.keys(JSON.parse(text) as object)) ?? [];
  return parseHcl(text).flatMap(({ name, tokens }) => (tokens[0]?.text === "=" ? name : []));
}

/** A file is named by its own words, else by its folder's. Other folders count where they name an environment, or must. */
function labelFiles(dir: string, files: Omit<SettingsFile, "label">[]): SettingsFile[] {
  const wordsOf = (text: string) =>
    text
      .split(".")
      .map((word) => word.replace(AFFIX, ""))
      .filter((word) => !GENERIC_WORD.test(word));
  const parsed = files.map((file) => {
    const parts = (isWithin(file.path, dir) ? posix.relative(`/${dir}`, `/${file.path}`) : file.path).split("/");
    return {
      ...file,
      folder: posix.dirname(file.path),
      above: parts.slice(0, -1).flatMap(wordsOf),
      own: wordsOf(parts.at(-1) ?? ""),
    };
  });
  const labelled = parsed.map(({ path, kind, folder, above, own }) => {
    const beside = parsed.filter((other) => other.folder === folder);
    // One backend for the folder makes it one cluster, whatever its var files are called.
    const isOneCluster =
      above.length > 0 &&
      beside.some((other) => other.kind === "backendConfig" && other.own.length === 0) &&
      parsed.some((other) => other.kind === "backendConfig" && other.folder !== folder);
    const byFolder = isOneCluster || beside.every((other) => other.own.length === 0);
    const last = byFolder ? above.slice(-1) : own;
    const join = (words: string[]) => [...new Set(words)].join("-");
    return { path, kind, short: join([...above.filter(isEnvironmentWord), ...last]), full: join([...above, ...last]) };
  });
  return labelled.map(({ path, kind, short, full }) => {
    const clashes =
      short && labelled.some((other) => other.kind === kind && other.short === short && other.full !== full);
    return { path, kind, label: clashes ? full : short };
  });
}
