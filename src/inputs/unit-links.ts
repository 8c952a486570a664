import { COMPUTED } from "../lib/hcl/values.ts";
import type { Cluster } from "../model/cluster.ts";
import { unitAddress, type StageLinks } from "../model/dependency.ts";
import type { Layout } from "../spec/layout.ts";
import { readUnit } from "./read-unit.ts";
import { backendAddress, findTerraformLinks } from "./remote-state.ts";

/** The units whose outputs a Terragrunt unit reads. The engine takes values for each by its folder. */
export async function findUnitLinks(layout: Layout, cluster: Cluster, written: string): Promise<StageLinks> {
  const { dir, dependencies, source, remoteState } = await readUnit(layout, layout.resolve(written).path);
  const reads = new Map<string, StageLinks["reads"][number]>();
  for (const { dir: other, outputs, isFetched, at } of dependencies) {
    if (!isFetched || other === undefined) continue;
    const handle = layout.resolve(other).path;
    const before = reads.get(handle)?.outputs ?? [];
    reads.set(handle, {
      address: unitAddress(handle),
      handle,
      outputs: outputs === "all" || before === "all" ? "all" : [...new Set([...before, ...outputs])],
      file: at.file,
    });
  }
  // Its root may have a backend and `terraform_remote_state` blocks of its own. `inputs` may set any variable.
  const settings = {
    varFiles: [],
    vars: { [COMPUTED]: COMPUTED },
    varsFrom: {},
    backendConfig: { values: {}, files: [] },
  };
  const root = await findTerraformLinks(layout, cluster, {
    ...settings,
    dir: source && "module" in source ? source.module : dir,
  });
  const backend = remoteState && { type: remoteState.backend ?? "", config: remoteState.config };
  const states = backend
    ? (backendAddress({ ...backend, workspace: "default", env: cluster.env }, dir) ?? [])
    : root.addresses;
  return {
    addresses: [unitAddress(dir)].concat(states),
    reads: [...reads.values(), ...root.reads.map((read) => ({ ...read, handle: undefined }))],
  };
}
