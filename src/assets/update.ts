import type { Digest } from "../lib/digest.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Finding } from "../model/problem.ts";
import type { AssetsResult } from "../model/result.ts";
import type { Secrets } from "../model/secrets.ts";
import { ASSETS_VERSION, FILES_FOLDER, OUTPUTS_FILE, VERSIONS_FILE, type Asset } from "./asset.ts";
import { prepareEncryption } from "./encrypt.ts";
import { asObject, parseJsonObject, toSortedJson } from "./json.ts";

export interface SaveAssetsRequest {
  cluster: Cluster;
  /** Relative to the repository's root. */
  folder: string;
  assets: Asset[];
  refused: Finding[];
  /** `ClusterRecord.encryptedAssets` */
  encryptedAssets: Record<string, Digest>;
  secrets: Secrets;
}

export interface SavedAssets {
  result: AssetsResult;
  /** The next `ClusterRecord.encryptedAssets`. */
  encryptedAssets: Record<string, Digest>;
}

export interface AssetsUpdate extends SavedAssets {
  /** By path in the folder. `null` removes the file. */
  edits: Map<string, Uint8Array | null>;
}

/** Reads a file of the folder as it is stored now. */
export type ReadStoredAsset = (path: string) => Promise<Uint8Array | undefined>;

/** The edits that bring a stored folder up to date. A file that this apply did not produce stays as it is. */
export async function computeAssetsUpdate(
  request: SaveAssetsRequest & { digestKey?: string },
  readStored: ReadStoredAsset,
): Promise<AssetsUpdate> {
  const { cluster, folder } = request;
  const newer = checkFormatVersion(folder, await readStored(VERSIONS_FILE));
  // A glob that takes in the assets folder would nest it one level deeper with every apply.
  const assets = request.assets.filter(
    ({ path, once }) => (!newer || once) && !path.startsWith(`${FILES_FOLDER}/${folder}/`),
  );
  const paths = new Set(assets.map(({ path }) => path));
  const encryption = await prepareEncryption({ ...request, assets });
  const refused = [...request.refused, ...encryption.refused, ...(newer ? [newer] : [])];
  const encryptedAssets = { ...request.encryptedAssets };
  const edits: AssetsUpdate["edits"] = new Map();
  const leftOut: string[] = [];

  for (const asset of assets) {
    const { path } = asset;
    const agePath = `${path}.age`;
    const [plain, ciphertext] = await Promise.all([readStored(path), readStored(agePath)]);
    if (asset.once && (asset.sensitive ? ciphertext : plain)) continue;
    if (!asset.sensitive) {
      const content = withUnreachedStages(cluster, asset, plain);
      if (!plain || Buffer.compare(plain, content) !== 0) edits.set(path, content);
      if (ciphertext && !paths.has(agePath)) edits.set(agePath, null);
      delete encryptedAssets[path];
      continue;
    }
    if (plain) edits.set(path, null);
    if (!encryption.possible) {
      leftOut.push(path);
    } else if (paths.has(agePath)) {
      refused.push({ what: `${path} cannot be encrypted, as ${agePath} is an asset too.`, fix: "Leave one out." });
    } else if (
      !ciphertext ||
      !encryptedAssets[path] ||
      encryptedAssets[path] !== encryption.digest(asset, ciphertext)
    ) {
      const fresh = await encryption.encrypt(asset);
      edits.set(agePath, fresh);
      const digest = asset.once ? undefined : encryption.digest(asset, fresh);
      if (digest) encryptedAssets[path] = digest;
      else delete encryptedAssets[path];
    }
  }
  return { edits, encryptedAssets, result: { folder, files: [...edits.keys()].sort(), leftOut, refused } };
}

function checkFormatVersion(folder: string, versions: Uint8Array | undefined): Finding | undefined {
  const { version } = parseJsonObject(versions);
  if (typeof version !== "number" || version <= ASSETS_VERSION) return undefined;
  return {
    at: { file: `${folder}/${VERSIONS_FILE}` },
    what: `The assets in ${folder} have version ${version}, and this Slipway writes version ${ASSETS_VERSION}, so it left them alone.`,
    fix: "Upgrade Slipway to the release that wrote them, or a newer one.",
  };
}

/** In outputs.json and versions.json, keeps the stored entry of each stage in the spec that the apply did not reach. */
function withUnreachedStages(cluster: Cluster, { path, content }: Asset, stored: Uint8Array | undefined): Uint8Array {
  if (!stored || (path !== OUTPUTS_FILE && path !== VERSIONS_FILE)) return content;
  const merge = (before: Record<string, unknown>, now: Record<string, unknown>) => ({
    ...Object.fromEntries(
      Object.entries(before).filter(([stage]) => cluster.stages.some(({ name }) => name === stage)),
    ),
    ...now,
  });
  const [before, now] = [parseJsonObject(stored), parseJsonObject(content)];
  if (path === OUTPUTS_FILE) return Buffer.from(toSortedJson(merge(before, now)));
  return Buffer.from(toSortedJson({ ...now, stages: merge(asObject(before.stages), asObject(now.stages)) }));
}
