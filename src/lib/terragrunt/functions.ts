import { posix } from "node:path";
import { HCL_FUNCTIONS, type HclFunctions } from "../hcl/functions.ts";
import { isHclObject, knownText, COMPUTED, type HclValue } from "../hcl/values.ts";
import { CHECKOUT, inCheckout, toRepositoryPath, UNIT_FILE } from "./paths.ts";

/** A repository's files, by their paths from its root. */
export interface UnitFiles {
  exists(path: string): boolean;
  read(path: string): string | undefined;
  /** What `get_env` gives. Without it, no variable is known. */
  env?: Record<string, string | undefined>;
}

/** Where a function is called, and what it reports to. */
export interface CallSite {
  files: UnitFiles;
  /** The folder of the file that holds the call. */
  fileDir: string;
  /** The folder of the configuration that is being read: for an included file, that of the one that includes it. */
  configDir: string;
  /** The folder of the unit that is run. */
  unitDir: string;
  /** The folder of an included file, by its block's label. */
  includedDir(label: HclValue): string | undefined;
  readConfig(path: string): HclValue;
  onRead: (path: string) => void;
  onCommand: (words: HclValue[]) => void;
  onUndecided: (values: HclValue[]) => void;
}

const READS_FILE = /^(?:file\w*|templatefile|sops_decrypt_file|read_tfvars_file|mark_as_read)$/;
const IS_DATA = /\.(?:ya?ml|json)$|(?:^|\/)\.?[^./]*$/;

export function callTerragruntFunction(site: CallSite, name: string, args: HclValue[]): HclValue {
  if (name !== "try" && name !== "read_terragrunt_config" && args[0] === undefined && args.length > 0) return undefined;
  const own = terragruntFunctions(site);
  if (Object.hasOwn(own, name)) return own[name]?.(...args);
  if (READS_FILE.test(name)) noteRead(site, args[0]);
  const result = Object.hasOwn(HCL_FUNCTIONS, name) ? HCL_FUNCTIONS[name]?.(...args) : COMPUTED;
  if (result === COMPUTED || (isHclObject(result) && COMPUTED in result)) site.onUndecided(args);
  return result;
}

/** Some functions take a relative path from the file that calls them, and others from the unit. */
function noteRead({ fileDir, configDir, onRead }: CallSite, written: HclValue): string | undefined {
  const paths = written === COMPUTED ? [] : [fileDir, configDir].flatMap((dir) => toRepositoryPath(written, dir) ?? []);
  for (const path of paths) onRead(path);
  return knownText(paths[0]);
}

function terragruntFunctions(site: CallSite): HclFunctions {
  const { files, configDir, unitDir } = site;
  const relative = (from: string, to: string) => posix.relative(inCheckout(from), inCheckout(to)) || ".";
  const ofInclude = (compute: (dir: string) => string) => (label: HclValue) => {
    const dir = site.includedDir(label);
    return dir === undefined ? COMPUTED : compute(dir);
  };
  return {
    get_terragrunt_dir: () => inCheckout(configDir),
    get_original_terragrunt_dir: () => inCheckout(unitDir),
    get_repo_root: () => CHECKOUT,
    get_path_from_repo_root: () => configDir,
    get_path_to_repo_root: () => relative(configDir, "."),
    get_parent_terragrunt_dir: ofInclude(inCheckout),
    path_relative_to_include: ofInclude((dir) => relative(dir, configDir)),
    path_relative_from_include: ofInclude((dir) => relative(configDir, dir)),
    abspath: (path) => (typeof path === "string" && path.startsWith("/") ? posix.resolve(path) : COMPUTED),
    get_env: (name, fallback) => (files.env && knownText(name) ? (files.env[name as string] ?? fallback) : COMPUTED),
    find_in_parent_folders: (name = UNIT_FILE, fallback) => findInParentFolders(site, name) ?? fallback,
    file(written) {
      const path = noteRead(site, written);
      if (path === undefined) return COMPUTED;
      return files.exists(path) ? ((IS_DATA.test(path) ? files.read(path) : undefined) ?? COMPUTED) : undefined;
    },
    fileexists(written) {
      const path = noteRead(site, written);
      return path === undefined ? COMPUTED : files.exists(path);
    },
    fileset(dir, pattern) {
      if (typeof dir === "string" && typeof pattern === "string") noteRead(site, `${dir}/${pattern}`);
      return COMPUTED;
    },
    read_terragrunt_config(written, fallback) {
      if (written === undefined) return undefined;
      const named = written === COMPUTED ? undefined : toRepositoryPath(written, configDir);
      if (named !== undefined && !knownText(named)) site.onRead(named);
      if (!named || !knownText(named)) return COMPUTED;
      const path = [posix.join(named, UNIT_FILE), named].find((one) => files.exists(one));
      return path === undefined ? fallback : site.readConfig(path);
    },
    run_cmd(...words) {
      site.onCommand(words);
      return COMPUTED;
    },
  };
}

function findInParentFolders({ files, configDir, onRead }: CallSite, name: HclValue): HclValue {
  if (typeof name !== "string" || name === COMPUTED) return COMPUTED;
  for (let dir = configDir; dir !== ".";) {
    dir = posix.dirname(dir);
    const path = posix.join(dir, name);
    if (!knownText(name)) onRead(path);
    else if (files.exists(path)) return inCheckout(path);
  }
  return knownText(name) ? undefined : COMPUTED;
}
