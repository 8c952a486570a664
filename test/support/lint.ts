import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { PROJECT } from "./example.ts";
import { tempDir, writeFiles } from "./temp.ts";
import { toolPath } from "./tools.ts";

/** What actionlint and zizmor have against these workflows, given as texts by file name. Empty when both pass. */
export async function lintWorkflows(workflows: Record<string, string>): Promise<string[]> {
  const cwd = await tempDir();
  await writeFiles(cwd, workflows);
  const linters = {
    actionlint: ["-no-color"],
    zizmor: ["--offline", "--strict-collection", "--config", join(PROJECT, ".github/zizmor.yml")],
  };
  return Object.entries(linters).flatMap(([name, flags]) => {
    const options = { cwd, env: { PATH: process.env.PATH, HOME: cwd }, encoding: "utf8" } as const;
    const { status, stdout, stderr } = spawnSync(
      toolPath("linters", name),
      [...flags, ...Object.keys(workflows)],
      options,
    );
    return status === 0 ? [] : [`${name}: ${stdout}${stderr}`];
  });
}
