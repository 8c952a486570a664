// The real engine works on `terraform_data`, and a wrapper gives its plans the types and the `version` of EKS.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { localRepo } from "../support/git.ts";
import { wrappedEngine } from "../support/model-cluster.ts";
import { writeFiles } from "../support/temp.ts";
import { startStateDir } from "../support/world.ts";

const AS_EKS = `
const plan = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
for (const entry of plan.resource_changes ?? []) {
  entry.type = entry.name === "cluster" ? "aws_eks_cluster" : "aws_eks_node_group";
  for (const side of [entry.change.before, entry.change.after]) if (side) side.version = side.input;
}
console.log(JSON.stringify(plan));
`;

test("apply --allow-skew rolls the nodes back before the cluster that they depend on", async () => {
  const { dir, clusterFiles, stateFile } = await startStateDir();
  await writeFiles(dir, { "as-eks.cjs": AS_EKS });
  const env = await wrappedEngine(
    `[ "$1" = show ] || exec "$TOFU" "$@"\n"$TOFU" "$@" | "${process.execPath}" "${dir}/as-eks.cjs"`,
  );
  const seen = join(dir, "seen");
  const files = (version, nodes = `"${version}"`) =>
    clusterFiles(
      { cluster: version, nodes: { body: `input = ${nodes}\n  depends_on = [terraform_data.cluster]` } },
      { stage: { ready: [{ command: `{ tr -d '\\n' < ${stateFile()}; echo; } >> ${seen}` }] } },
    );
  const repo = await localRepo(files("1.31"));
  const apply = (...flags) => runCli(repo, ["apply", "--yes", ...flags], { env });
  expect((await apply()).code).toBe(0);
  rmSync(seen);

  await writeFiles(repo, files("1.30", "terraform_data.cluster.input"));
  const tied = await apply("--allow-skew");
  expect(tied.code).toBe(3);
  expect(tied.stdout + tied.stderr).toContain("cannot be planned without it");

  await writeFiles(repo, files("1.30"));
  const plain = await apply();
  expect(plain.code).toBe(3);
  expect(plain.stdout + plain.stderr).toContain("apply with --allow-skew");
  const allowed = await apply("--allow-skew");
  expect(allowed.code, allowed.stderr).toBe(0);
  const versionsIn = (state) =>
    JSON.parse(state).resources.map(({ name, instances }) => `${name} ${instances[0].attributes.input.value}`);
  expect(readFileSync(seen, "utf8").trim().split("\n").map(versionsIn)).toEqual([
    ["cluster 1.31", "nodes 1.30"],
    ["cluster 1.30", "nodes 1.30"],
  ]);
});
