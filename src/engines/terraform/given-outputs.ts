import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { GivenOutputs } from "../../model/dependency.ts";
import { failed, type Outcome } from "../../model/diagnostic.ts";
import type { TerraformStage } from "./cli.ts";
import { writePrivateJson } from "./files.ts";
import { lockFolder } from "./folder-lock.ts";
import { toTypedOutputs } from "./terragrunt/dependency-outputs.ts";

/** Override files are merged in the order of their names, so this one wins. */
const OVERRIDE_FILE = "zz_slipway_override.tf.json";

/**
 * Points the root's `terraform_remote_state` blocks at local states that hold the given outputs, while `plan` runs.
 * In a working tree other clusters may use the same folder, so plans that could meet the file take turns.
 */
export async function withGivenOutputs<T>(
  { dir, scratch }: TerraformStage,
  given: GivenOutputs | undefined,
  signal: AbortSignal,
  plan: () => Promise<Outcome<T>>,
): Promise<Outcome<T>> {
  const override = join(dir, OVERRIDE_FILE);
  if (!given && !existsSync(override)) return plan();
  const blocks = Object.entries(given ?? {}).map(([name, outputs], index) => {
    const state = { version: 4, serial: 1, lineage: "slipway", outputs: toTypedOutputs(outputs), resources: [] };
    const path = writePrivateJson(join(scratch, `given-${index}.tfstate`), state);
    return [name, { backend: "local", workspace: "default", config: { path } }] as const;
  });
  // A process that was killed may have left one.
  const remove = () => rmSync(override, { force: true });
  const write = () => writePrivateJson(override, { data: { terraform_remote_state: Object.fromEntries(blocks) } });
  const options = blocks.length > 0 ? { onAcquire: write, onRelease: remove } : { onAcquire: remove, shareKey: "" };
  const release = await lockFolder(override, signal, options);
  if (!release) return failed({ summary: "Another plan of the same folder did not end in time.", class: "timeout" });
  return plan().finally(release);
}
