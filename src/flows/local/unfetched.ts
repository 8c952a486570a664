import { join } from "node:path";
import { findNamedInputs } from "../../inputs/named-inputs.ts";
import { mentionsLfs, parseLfsPointer } from "../../lib/lfs-pointer.ts";
import type { Cluster } from "../../model/cluster.ts";
import { Problem, type Finding } from "../../model/problem.ts";
import type { CliContext } from "./cli-context.ts";

/** The CLI changes nothing in a clone, so it refuses an input that is an empty submodule, or an LFS file's pointer. */
export async function refuseUnfetchedInputs(
  { host: { disk }, root, tree }: CliContext,
  cluster: Cluster,
): Promise<void> {
  const kindOf = (path: string) => tree.files.get(path)?.kind;
  const hasSubmodules = [...tree.files.values()].some(({ kind }) => kind === "submodule");
  const hasLfs = await mentionsLfs(tree.files.keys(), (path) => tree.read(path));
  if (!hasSubmodules && !hasLfs) return;
  const findings: Finding[] = [];
  for (const path of await findNamedInputs(tree, cluster, { commandFolders: true })) {
    if (kindOf(path) === "submodule") {
      // `.git` is a file that names the git directory, or in an old clone that directory itself.
      const found = await Promise.all([".git", ".git/HEAD"].map((name) => disk.read(join(root, path, name))));
      if (found.some(Boolean)) continue;
      const what = `${cluster.name} reads the submodule ${path}, which is not checked out.`;
      findings.push({ what, fix: "Run `git submodule update --init --recursive`." });
    } else if (hasLfs && parseLfsPointer(await tree.read(path))) {
      const what = `${cluster.name} reads the LFS file ${path}, of which this clone has only the pointer.`;
      findings.push({ what, fix: "Install Git LFS, and run `git lfs pull`." });
    }
  }
  if (findings.length > 0) throw new Problem(findings);
}
