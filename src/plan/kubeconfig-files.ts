import { posix } from "node:path";
import { dump, load, YAML11_SCHEMA } from "js-yaml";
import { decodeText } from "../lib/text.ts";
import { unlessThrown } from "../lib/unless-thrown.ts";
import type { Disk } from "../model/disk.ts";

type Mapping = Record<string, unknown>;

const NAMED_LISTS = ["clusters", "users", "contexts", "extensions"];
/** As kubectl reads it: `yes` is true, and of a key that is there twice the last counts. */
const YAML = { schema: YAML11_SCHEMA, json: true };

const isMapping = (value: unknown): value is Mapping =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const mappingsIn = (list: unknown) => (Array.isArray(list) ? list.filter(isMapping) : []);

/**
 * One kubeconfig that means, in any folder, what these files mean to kubectl. Those that do not exist are skipped.
 * Undefined if none does.
 */
export async function readKubeconfigFiles(disk: Pick<Disk, "read">, paths: string[]): Promise<string | undefined> {
  const texts: string[] = [];
  const configs: Mapping[] = [];
  let isRewritten = false;
  for (const path of paths) {
    const bytes = await disk.read(path);
    if (!bytes) continue;
    const text = decodeText(bytes);
    texts.push(text);
    if (/^(?:\s|#.*\n)*$/.test(`${text}\n`)) continue;
    const config = unlessThrown(() => load(text, YAML));
    // Whatever uses it says what is wrong with it.
    if (!isMapping(config)) return text;
    isRewritten = makePathsAbsolute(config, posix.dirname(path)) || isRewritten;
    configs.push(config);
  }
  if (configs.length === 0 || (texts.length === 1 && !isRewritten)) return texts[0];
  return dump(merge(configs), { lineWidth: -1, noRefs: true });
}

/** Says whether there was a relative one. */
function makePathsAbsolute(config: Mapping, folder: string): boolean {
  let changed = false;
  const resolve = (holder: unknown, key: string, isPath = /^[^/]/) => {
    if (!isMapping(holder) || typeof holder[key] !== "string" || !isPath.test(holder[key])) return;
    holder[key] = posix.join(folder, holder[key]);
    changed = true;
  };
  for (const { cluster } of mappingsIn(config.clusters)) resolve(cluster, "certificate-authority");
  for (const { user } of mappingsIn(config.users)) {
    for (const key of ["client-certificate", "client-key", "tokenFile"]) resolve(user, key);
    // A command with no slash is looked for on PATH.
    if (isMapping(user)) resolve(user.exec, "command", /^[^/]+\//);
  }
  return changed;
}

/** The first file that has a name or a setting wins. */
function merge(configs: Mapping[]): Mapping {
  const merged: Mapping = {};
  for (const [key, value] of configs.flatMap((config) => Object.entries(config))) {
    const before = mappingsIn(merged[key]);
    const added = mappingsIn(value).filter(({ name }) => before.every((entry) => entry.name !== name));
    if (NAMED_LISTS.includes(key)) merged[key] = [...before, ...added];
    else merged[key] ||= value;
  }
  return merged;
}
