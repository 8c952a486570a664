import { linkSync, mkdirSync, readdirSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findProgram, runQuietly } from "./programs.js";

export const condaClient = () => findProgram("micromamba", "mamba", "conda");

export async function installConda(dir, { conda, mirror }) {
  const client = condaClient();
  if (!client) throw new Error("Install micromamba (or conda): the pinned tools come from conda-forge.");
  const channel = ["--override-channels", "--channel", "conda-forge"];
  await runQuietly(client, ["create", "--yes", "--quiet", "--prefix", dir, ...channel, ...conda]);
  if (mirror) layOutMirror(dir);
}

/** Each engine looks under its own registry's name, and neither follows a symbolic link to a folder. */
function layOutMirror(dir) {
  const shipped = join(dir, "plugins", "registry.terraform.io");
  const mirror = join(dir, "mirror");
  const files = readdirSync(shipped, { recursive: true }).filter((path) => statSync(join(shipped, path)).isFile());
  for (const host of ["registry.terraform.io", "registry.opentofu.org"]) {
    for (const file of files) {
      const target = join(mirror, host, file);
      mkdirSync(dirname(target), { recursive: true });
      linkSync(realpathSync(join(shipped, file)), target);
    }
  }
  writeFileSync(join(dir, "cli.tfrc"), cliConfig(mirror));
}

/** With no `direct` block, an engine never dials a registry. */
export function cliConfig(mirror) {
  return `disable_checkpoint = true
provider_installation {
  filesystem_mirror {
    path = ${JSON.stringify(mirror)}
  }
}
`;
}
