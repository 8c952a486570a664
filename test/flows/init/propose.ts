import { expect } from "vitest";
import { proposeSpecs } from "../../../src/flows/init/propose-specs.ts";
import { readClusters } from "../../../src/spec/discover.ts";
import { memoryTree } from "../../support/memory-tree.ts";

export const RESOURCE = 'resource "terraform_data" "a" {}\n';
export const backend = (body, type = 'backend "s3"') => `terraform {\n  ${type} {\n    ${body}\n  }\n}\n${RESOURCE}`;
export const s3 = (key) => backend(`bucket = "b"\n    key = "${key}"`);
export const BOTH = { tofu: "1.11.5", terraform: "1.15.5" };

/** What `init` writes, as it reads back. `lines` has each cluster's folder, workspace, var files and backend files. */
export async function propose(files, { workspaces = { local: [] }, engines = {} } = {}) {
  const clone = {
    name: "Infra Repo",
    workspaces: () => workspaces,
    engines: async () => ({ pinned: [], installed: BOTH, ...engines }),
  };
  const { specs, notes } = await proposeSpecs(memoryTree(files), clone);
  const written = Object.fromEntries(specs.map(({ path, text }) => [path, text]));
  const { clusters, findings } = await readClusters(memoryTree({ ...files, ...written }));
  expect(findings).toEqual([]);
  const added = clusters.filter(({ file }) => file in written);
  // So that assets land under a protected default branch, where Actions may open no pull request.
  for (const { assets } of added) expect(assets.branch).toBe("cluster-assets");
  expect((await proposeSpecs(memoryTree({ ...files, ...written }), clone)).specs).toEqual([]);
  const byName = (read) => Object.fromEntries(added.map((cluster) => [cluster.name, read(cluster)]));
  const lineOf = ({ kind, dir, workspace, varFiles = [], backendConfig, source, chart }) =>
    [
      kind !== "terraform" && kind,
      dir ?? source?.path ?? chart.dir,
      workspace && `@${workspace}`,
      ...varFiles,
      ...(backendConfig?.files ?? []),
    ]
      .filter(Boolean)
      .join(" ");
  return {
    written,
    notes: notes.join("\n"),
    clusters: byName((cluster) => cluster),
    engines: byName(({ stages }) => stages[0].engine),
    lines: byName(({ stages }) => lineOf(stages[0].engine)),
    texts: byName(({ file }) => written[file]),
  };
}
