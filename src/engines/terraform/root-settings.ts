import { readdirSync } from "node:fs";
import { join } from "node:path";
import { blockLabelOf, parseBlockBody, parseHcl, readAttribute } from "../../lib/hcl/items.ts";
import { readJsonIfValid, readTextIfExists } from "./files.ts";
import { isRecord, memberOf } from "./json.ts";
import type { BinaryName } from "./releases.ts";

/** What a root's `terraform` blocks say. It is read from the files, since it is needed before any engine runs. */
export interface RootSettings {
  /** The backend's type, or `cloud`. */
  backend?: string;
  /** `forTofu`: it is in a place that only OpenTofu reads. */
  requiredVersions: { text: string; file: string; forTofu: boolean }[];
  encrypted: boolean;
  /** It has a file or a block that only OpenTofu reads. */
  needsTofu: boolean;
}

interface BlockSettings {
  backend?: string;
  required?: string;
  /** From a `language` block. */
  compatibleTofu?: string;
  encrypted?: boolean;
}

const SOURCE = /^[^.].*\.(?:tf|tofu)(?:\.json)?$/;
const TOFU_SOURCE = /\.tofu(?:\.json)?$/;
const OVERRIDE = /(?:^|_)override\.(?:tf|tofu)(?:\.json)?$/;

/** As `engine` reads the root: Terraform skips `.tofu` files, and OpenTofu the `.tf` files that they stand in for. */
export function readRootSettings(dir: string, engine: BinaryName): RootSettings {
  const all = readdirSync(dir).filter((name) => SOURCE.test(name));
  const isRead = (name: string) =>
    TOFU_SOURCE.test(name)
      ? engine === "tofu"
      : engine === "terraform" || !all.includes(name.replace(/\.tf(\.json)?$/, ".tofu$1"));
  const files = all.filter(isRead).sort();
  const settings: RootSettings = { requiredVersions: [], encrypted: false, needsTofu: false };
  for (const file of [
    ...files.filter((name) => !OVERRIDE.test(name)),
    ...files.filter((name) => OVERRIDE.test(name)),
  ]) {
    const blocks = file.endsWith(".json") ? readJsonBlocks(join(dir, file)) : readHclBlocks(join(dir, file));
    const required = blocks.flatMap(({ required, compatibleTofu }) => {
      const text = required ?? compatibleTofu;
      return text ? [{ text, file, forTofu: TOFU_SOURCE.test(file) || !required }] : [];
    });
    if (required.length > 0 && OVERRIDE.test(file)) settings.requiredVersions = [];
    settings.requiredVersions.push(...required);
    settings.backend = blocks.findLast(({ backend }) => backend)?.backend ?? settings.backend;
    settings.encrypted ||= blocks.some(({ encrypted }) => encrypted);
    settings.needsTofu ||= TOFU_SOURCE.test(file) || settings.encrypted || required.some(({ forTofu }) => forTofu);
  }
  return settings;
}

function readHclBlocks(path: string): BlockSettings[] {
  const text = readTextIfExists(path) ?? "";
  if (!/backend|cloud|required_version|encryption|compatible_with/.test(text)) return [];
  return parseHcl(text).flatMap((block): BlockSettings[] => {
    if (block.name !== "terraform" && block.name !== "language") return [];
    const body = parseBlockBody(block);
    const find = (name: string) => body.find((item) => item.name === name);
    const [backend, compatible] = [find("backend"), find("compatible_with")];
    return [
      {
        backend: backend ? blockLabelOf(backend) : find("cloud")?.name,
        required: readAttribute(body, "required_version")[0],
        compatibleTofu: compatible && readAttribute(parseBlockBody(compatible), "opentofu")[0],
        encrypted: Boolean(find("encryption")),
      },
    ];
  });
}

function readJsonBlocks(path: string): BlockSettings[] {
  const blocksOf = (data: unknown, name: string) => [memberOf(data, name)].flat().filter(isRecord);
  return blocksOf(readJsonIfValid(path), "terraform").map((block) => ({
    backend: block.cloud ? "cloud" : Object.keys(blocksOf(block, "backend")[0] ?? {}).find((key) => key !== "//"),
    required: typeof block.required_version === "string" ? block.required_version : undefined,
    encrypted: Boolean(block.encryption),
  }));
}
