import type { Secrets } from "../../model/secrets.ts";
import { memberOf } from "./json.ts";
import { resourcesIn, type ConfigModuleJson, type PlanJson, type ValuesJson } from "./plan-format.ts";

/** Registers every value that the plan marks as sensitive anywhere, because copies of it carry no mark. */
export function learnFromPlan(plan: PlanJson, secrets: Secrets): void {
  const root = plan.configuration?.root_module;
  for (const [name, variable] of Object.entries(root?.variables ?? {})) {
    if (variable.sensitive) learn(plan.variables?.[name]?.value, secrets);
  }
  learnFromConfig(root, secrets);
  learnFromState(plan.prior_state?.values, secrets);
  learnFromState(plan.planned_values, secrets);
  const resources = [...(plan.resource_changes ?? []), ...(plan.resource_drift ?? [])];
  for (const change of [...resources.map(({ change }) => change), ...Object.values(plan.output_changes ?? {})]) {
    learnMarked(change.before, change.before_sensitive, secrets);
    learnMarked(change.after, change.after_sensitive, secrets);
  }
  for (const action of plan.action_invocations ?? [])
    learnMarked(action.config_values, action.config_sensitive, secrets);
}

export function learnFromState(values: ValuesJson | undefined, secrets: Secrets): void {
  for (const output of Object.values(values?.outputs ?? {})) if (output?.sensitive) learn(output.value, secrets);
  for (const resource of resourcesIn(values)) learnMarked(resource.values, resource.sensitive_values, secrets);
}

/** Registers every leaf of some JSON data as a secret. */
export function learn(data: unknown, secrets: Secrets): void {
  if (typeof data === "string" || typeof data === "number" || typeof data === "bigint") secrets.add(String(data));
  else if (typeof data === "object" && data !== null) for (const item of Object.values(data)) learn(item, secrets);
}

function learnFromConfig(module: ConfigModuleJson | undefined, secrets: Secrets): void {
  for (const variable of Object.values(module?.variables ?? {}))
    if (variable.sensitive) learn(variable.default, secrets);
  for (const call of Object.values(module?.module_calls ?? {})) {
    for (const [name, variable] of Object.entries(call.module?.variables ?? {})) {
      if (variable.sensitive) learn(call.expressions?.[name]?.constant_value, secrets);
    }
    learnFromConfig(call.module, secrets);
  }
}

function learnMarked(data: unknown, marks: unknown, secrets: Secrets): void {
  if (marks === true) learn(data, secrets);
  else if (typeof marks === "object" && marks !== null) {
    for (const [key, mark] of Object.entries(marks)) learnMarked(memberOf(data, key), mark, secrets);
  }
}
