import { posix } from "node:path";
import { isAutoLoadedVarFile } from "../../inputs/filter.ts";
import type { TerragruntUnit } from "../../lib/terragrunt/unit.ts";
import { UNIT_FILE } from "../../lib/terragrunt/paths.ts";
import type { Layout } from "../../spec/layout.ts";
import { isSample } from "./repository-files.ts";
import type { TerraformFolder } from "./terraform-folders.ts";

const MODULES = /(?:^|\/)(?:_|(?:terraform|tofu|tf)[-_])?modules?(?:\/|$)/;
const TESTS = /(?:^|\/)tests?(?:\/|$)/;
/** Blocks that give an apply something to do. */
const ACTING_BLOCKS = ["resource", "module", "import", "removed", "output"];

/** The folders that Terraform is run in. `doubtful` ones may be, but look more like modules that nothing here calls. */
export function findRoots(
  layout: Layout,
  folders: TerraformFolder[],
  units: TerragruntUnit[],
): { roots: TerraformFolder[]; doubtful: string[] } {
  // An example or a test calls the root above it as a module, but that is still a root.
  const calledBy = (caller: TerraformFolder) =>
    caller.calls.filter(
      (dir) => !TESTS.test(caller.dir) || MODULES.test(dir) || !caller.dir.startsWith(dir === "." ? "" : `${dir}/`),
    );
  const called = new Set(folders.filter(({ dir }) => !isSample(dir)).flatMap(calledBy));
  const wrapped = new Set(units.flatMap(({ source }) => (source && "module" in source ? source.module : [])));
  const linked = new Set(
    folders.flatMap(({ dir, files }) =>
      files.map(({ realPath }) => realPath).filter((path) => posix.dirname(path) !== dir),
    ),
  );
  const holds = ({ dir }: TerraformFolder, test: (name: string) => boolean) => [...layout.names(dir)].some(test);
  const acts = ({ blockTypes }: TerraformFolder) => ACTING_BLOCKS.some((type) => blockTypes.has(type));

  const candidates = folders.filter((folder) => {
    const { dir, backend, files } = folder;
    if (isSample(dir) || wrapped.has(dir) || layout.names(dir).has(UNIT_FILE)) return false;
    // Terragrunt's modules often have an empty backend block, for it to fill in.
    if (!backend || (backend.isEmpty && units.length > 0)) if (called.has(dir) || MODULES.test(dir)) return false;
    if (!files.some(({ path }) => linked.has(path))) return acts(folder) || backend !== undefined;
    return acts(folder) && ((backend && !linked.has(backend.file)) || holds(folder, isAutoLoadedVarFile));
  });
  const hasRemoteState = units.length > 0 || candidates.some(({ backend }) => backend);
  const isDoubtful = (folder: TerraformFolder) =>
    hasRemoteState &&
    !folder.backend &&
    (TESTS.test(folder.dir) || units.length > 0 || (folder.variables.size > 0 && !folder.blockTypes.has("provider"))) &&
    !holds(folder, (name) => /\.tfvars(?:\.json)?$|\.tfstate$/.test(name));
  const roots = candidates.filter((folder) => !isDoubtful(folder));
  const justBegun = folders.length === 1 && units.length === 0 && folders[0]?.blockTypes.size === 0;
  return { roots: justBegun ? folders : roots, doubtful: candidates.filter(isDoubtful).map(({ dir }) => dir) };
}
