import { join, posix } from "node:path";
import picomatch from "picomatch";
import type { Cluster } from "../model/cluster.ts";
import type { Disk } from "../model/disk.ts";
import type { Output } from "../model/engine.ts";
import type { Pins } from "../model/plan.ts";
import type { Finding } from "../model/problem.ts";
import type { Secrets } from "../model/secrets.ts";
import {
  ASSETS_VERSION,
  escapeFileName,
  FILES_FOLDER,
  isSafePath,
  OUTPUTS_FILE,
  OUTPUTS_FOLDER,
  VERSIONS_FILE,
  type Asset,
} from "./asset.ts";
import { toSortedJson } from "./json.ts";
import { isSensitiveFile, isSensitiveValue } from "./sensitive.ts";

const MIB = 2 ** 20;
export const MAX_FILE_BYTES = 10 * MIB;
export const MAX_TOTAL_BYTES = 100 * MIB;

export interface CollectRequest {
  cluster: Cluster;
  /** The checkout, as an absolute path. */
  root: string;
  disk: Disk;
  secrets: Secrets;
  /** By stage. A stage that is missing here keeps its stored outputs. */
  outputs: Record<string, Record<string, Output>>;
  pins: Record<string, Pins>;
  /** Their paths are relative to the assets folder. */
  rendered?: { path: string; content: Uint8Array | string; sensitive: boolean }[];
}

export interface CollectedAssets {
  assets: Asset[];
  refused: Finding[];
}

/** Gathers the assets of an apply. A bad file is reported in `refused`, and does not affect the others. */
export async function collectAssets(request: CollectRequest): Promise<CollectedAssets> {
  const { cluster, secrets } = request;
  const assets = new Map<string, Asset>();
  const refused: Finding[] = [];
  const refuse = (what: string, fix: string) =>
    refused.push({ at: { file: cluster.file, key: "assets" }, what: secrets.redact(what), fix });
  let total = 0;

  const checkAsset = (path: string, size: number, displayPath = path): boolean => {
    const fix = "Leave it out of assets.files, and keep it somewhere other than git.";
    if (!isSafePath(path) || assets.has(path)) refuse(`"${displayPath}" cannot be an asset's name.`, "Rename it.");
    else if (secrets.foundIn(displayPath)) refuse(`The name of ${displayPath} contains a secret.`, "Rename it.");
    else if (size > MAX_FILE_BYTES) refuse(`${displayPath} is larger than ${MAX_FILE_BYTES / MIB} MiB.`, fix);
    else if (total + size > MAX_TOTAL_BYTES)
      refuse(`${displayPath} takes the assets over ${MAX_TOTAL_BYTES / MIB} MiB.`, fix);
    else return true;
    return false;
  };
  const addAsset = (asset: Asset) => {
    assets.set(asset.path, asset);
    total += asset.content.length;
  };
  const addFile = (path: string, content: Uint8Array, marked = false) =>
    addAsset({ path, content, sensitive: marked || isSensitiveFile(path, content, secrets) });

  const outputs = outputAssets(request);
  addAsset(versionsAsset(request));
  addAsset(outputs.plain);
  for (const asset of outputs.sensitive) if (checkAsset(asset.path, asset.content.length)) addAsset(asset);
  for (const { path, content, sensitive } of request.rendered ?? []) {
    const bytes = Buffer.from(content);
    if (checkAsset(path, bytes.length)) addFile(path, bytes, sensitive);
  }

  const refuseOutside = (name: string) =>
    refuse(`${name} leads out of the repository.`, "List only files inside the repository in assets.files.");
  const outside = cluster.assets.files.filter((glob) => /^(?:\/|\.\.(?:\/|$))/.test(posix.normalize(glob)));
  outside.forEach(refuseOutside);
  const globs = cluster.assets.files.filter((glob) => !outside.includes(glob)).flatMap(withFolderContents);
  for (const { path, size, escapes } of await request.disk.find(request.root, globs)) {
    if (escapes) refuseOutside(`The symlink ${path}`);
    else if (checkAsset(`${FILES_FOLDER}/${path}`, size, path)) {
      const content = await request.disk.read(join(request.root, path));
      if (content) addFile(`${FILES_FOLDER}/${path}`, content);
    }
  }
  return { assets: [...assets.values()].sort((a, b) => (a.path < b.path ? -1 : 1)), refused };
}

/** A path with no wildcard may name a folder, and then matches all that is in it. */
function withFolderContents(glob: string): string[] {
  return picomatch.scan(glob).isGlob ? [glob] : [glob, posix.join(glob, "**")];
}

function versionsAsset({ pins, secrets }: CollectRequest): Asset {
  const stages = mapValues(pins, (byName) => mapValues(byName, (pin) => secrets.redact(pin)));
  return {
    path: VERSIONS_FILE,
    content: Buffer.from(toSortedJson({ version: ASSETS_VERSION, stages })),
    sensitive: false,
  };
}

/** Each sensitive output is a file of its own, so that decrypting a kubeconfig gives one that is ready for use. */
function outputAssets({ outputs, secrets }: CollectRequest): { plain: Asset; sensitive: Asset[] } {
  for (const { value, sensitive } of Object.values(outputs).flatMap((byName) => Object.values(byName))) {
    if (sensitive && typeof value === "string") secrets.add(value);
  }
  const sensitive: Asset[] = [];
  const plain = mapValues(outputs, (byName, stage) => {
    const kept: [string, unknown][] = [];
    for (const [name, { value, sensitive: marked }] of Object.entries(byName)) {
      const json = toSortedJson(value);
      if (marked || isSensitiveValue(value, json, secrets)) {
        const [text, extension] = typeof value === "string" ? [value, ""] : [json, ".json"];
        const path = `${OUTPUTS_FOLDER}/${escapeFileName(stage)}/${escapeFileName(name)}${extension}`;
        sensitive.push({ path, content: Buffer.from(text), sensitive: true });
      } else {
        kept.push([name, value ?? null]);
      }
    }
    return Object.fromEntries(kept);
  });
  return { plain: { path: OUTPUTS_FILE, content: Buffer.from(toSortedJson(plain)), sensitive: false }, sensitive };
}

function mapValues<T, U>(record: Record<string, T>, change: (value: T, key: string) => U): Record<string, U> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}
