// What `slipway init` learns from this machine, and from the files that git ignores. No backend is contacted.
import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { detectEngines } from "../engines/terraform/binary.ts";
import { readTextIfExists } from "../engines/terraform/files.ts";
import { readRepositoryLockFile } from "../engines/terraform/lock-file.ts";
import type { LocalEngines } from "../flows/init/engine-evidence.ts";
import type { LocalClone } from "../flows/init/find-drafts.ts";
import type { Shell } from "../model/shell.ts";

const REGISTRIES = { tofu: "registry.opentofu.org", terraform: "registry.terraform.io" };

export function openLocalClone(root: string, shell: Shell): LocalClone {
  return {
    name: basename(root),
    workspaces: (dir) => ({
      local: [...readLocalStates(join(root, dir)).keys()],
      selected: readTextIfExists(join(root, dir, ".terraform", "environment"))?.trim(),
    }),
    async engines(relative) {
      const dir = join(root, relative);
      const engines = await detectEngines({ root, dir, lock: readRepositoryLockFile(dir) }, shell);
      return { ...engines, lastUsed: findLastUsed(dir, engines.installed) };
    },
  };
}

/** By workspace, those that manage something. */
function readLocalStates(dir: string): Map<string, string> {
  const folder = join(dir, "terraform.tfstate.d");
  const places = [
    ["default", dir],
    ...(existsSync(folder) ? readdirSync(folder) : []).map((name) => [name, join(folder, name)]),
  ];
  const states = places.map(
    ([name = "", at = ""]) => [name, readTextIfExists(join(at, "terraform.tfstate")) ?? ""] as const,
  );
  return new Map(states.filter(([, text]) => /"resources":\s*\[\s*\{/.test(text)));
}

function findLastUsed(dir: string, installed: LocalEngines["installed"]): LocalEngines["lastUsed"] {
  const states = [...readLocalStates(dir).values()];
  const signs: ((binary: keyof typeof REGISTRIES) => boolean)[] = [
    (binary) => states.some((text) => text.includes(`provider[\\"${REGISTRIES[binary]}/`)),
    (binary) => existsSync(join(dir, ".terraform", "providers", REGISTRIES[binary])),
    (binary) =>
      states.some(
        (text) => installed[binary] && /"terraform_version":\s*"([^"]*)"/.exec(text)?.[1] === installed[binary],
      ),
  ];
  return signs.map((sign) => (["tofu", "terraform"] as const).filter(sign)).find(({ length }) => length === 1)?.[0];
}
