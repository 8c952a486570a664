import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { join } from "node:path";
import { collectAssets } from "../../src/assets/collect.ts";
import { systemDisk } from "../../src/system/disk.ts";
import { createSecrets } from "../../src/system/secrets.ts";
import { tempDir } from "../support/temp.ts";
import { toolPath } from "../support/tools.ts";

export const privateKey = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
export const open = (value) => ({ value, sensitive: false });
export const marked = (value) => ({ value, sensitive: true });

export function clusterWith(assets = {}) {
  const stages = [{ name: "infra" }, { name: "addons" }];
  return {
    name: "prod",
    file: "clusters/prod.slipway.yaml",
    dir: "clusters",
    stages,
    assets: { files: [], encryptTo: [], ...assets },
  };
}

/** What `commitAssets` and `writeAssets` take, after an apply. */
export async function collected({ settings = {}, hashKey = undefined, ...more } = {}) {
  const request = {
    cluster: clusterWith(settings),
    root: await tempDir(),
    disk: systemDisk,
    secrets: createSecrets({ hashKey }),
    outputs: {},
    pins: {},
    ...more,
  };
  return { ...request, ...(await collectAssets(request)), folder: "assets/prod", encryptedAssets: {} };
}

export async function ageKey() {
  const file = join(await tempDir(), "key");
  execFileSync(toolPath("age", "age-keygen"), ["-o", file], { stdio: "ignore" });
  return {
    recipient: String(execFileSync(toolPath("age", "age-keygen"), ["-y", file])).trim(),
    decrypt: (input) => String(execFileSync(toolPath("age", "age"), ["-d", "-i", file], { input })),
  };
}
