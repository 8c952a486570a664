import { COMPUTED, isHclObject, type HclValue } from "../../../lib/hcl/values.ts";
import type { UnitDependency } from "../../../lib/terragrunt/dependencies.ts";
import { UNIT_FILE } from "../../../lib/terragrunt/paths.ts";
import type { TerragruntUnit } from "../../../lib/terragrunt/unit.ts";
import type { Finding } from "../../../model/problem.ts";
import { isRecord } from "../json.ts";

/** The values that Terragrunt was given, by unit and output. */
type AnsweredOutputs = ReadonlyMap<string, Record<string, { value: unknown }>>;

/** Terragrunt puts `mock_outputs` in place of what a dependency lacks, and a plan shows them as real values. */
export function findMockUses({ dependencies }: TerragruntUnit, given: AnsweredOutputs): Finding[] {
  return dependencies.flatMap((dependency) => {
    const { name, at, dir, isFetched } = dependency;
    const real = isFetched && dir !== undefined ? given.get(dir) : undefined;
    const mocked = listMockedOutputs(dependency, real ?? {});
    if (mocked.length === 0) return [];
    const names = mocked.includes(COMPUTED) ? "outputs" : mocked.join(", ");
    const what = `The dependency "${name}" would take ${names} from its \`mock_outputs\`, and Slipway never plans or applies a mock.`;
    const fix = !isFetched
      ? "Remove `skip_outputs` or `enabled = false`. For a value that is meant, remove the mock and write it in `inputs`, as in try(dependency.NAME.outputs.OUTPUT, VALUE)."
      : real
        ? `Apply ${dir}/${UNIT_FILE} first, with that output. Give it a stage in a spec, and Slipway plans and applies both in order.`
        : "Write `config_path` as a plain path, and `enabled` and `skip_outputs` as plain values, so that Slipway can check the real outputs. Or remove the mocks.";
    return [{ at, what, fix }];
  });
}

function listMockedOutputs(
  { outputs, mocks, mergesMocksDeeply }: UnitDependency,
  real: Record<string, { value: unknown }>,
): string[] {
  const mocked = mocks.flatMap((mock) => {
    if (mock === null) return [];
    const values = isHclObject(mock) ? mock : { [COMPUTED]: COMPUTED };
    return (outputs === "all" ? Object.keys(values) : outputs).filter((name) => {
      const value = Object.hasOwn(values, name) ? values[name] : values[COMPUTED];
      if (!Object.hasOwn(values, name) && !(COMPUTED in values)) return false;
      return !Object.hasOwn(real, name) || (mergesMocksDeeply && addsKeys(value, real[name]?.value));
    });
  });
  return [...new Set(mocked)];
}

function addsKeys(mock: HclValue, real: unknown): boolean {
  if (!isRecord(real)) return false;
  if (!isHclObject(mock)) return mock === COMPUTED;
  return Object.entries(mock).some(([key, value]) => !Object.hasOwn(real, key) || addsKeys(value, real[key]));
}
