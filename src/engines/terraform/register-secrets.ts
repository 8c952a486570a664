import type { Secrets } from "../../model/secrets.ts";
import { memberOf } from "./json.ts";
import { listStateResources, type ConfigModuleJson, type PlanJson, type ValuesJson } from "./plan-format.ts";

/** Registers every value that the plan marks as sensitive anywhere, because copies of it carry no mark. */
export function registerPlanSecrets(plan: PlanJson, secrets: Secrets): void {
  const root = plan.configuration?.root_module;
  for (const [name, variable] of Object.entries(root?.variables ?? {})) {
    if (variable.sensitive) registerSecretLeaves(plan.variables?.[name]?.value, secrets);
  }
  registerConfigSecrets(root, secrets);
  registerStateSecrets(plan.prior_state?.values, secrets);
  registerStateSecrets(plan.planned_values, secrets);
  const resources = [...(plan.resource_changes ?? []), ...(plan.resource_drift ?? [])];
  for (const change of [...resources.map(({ change }) => change), ...Object.values(plan.output_changes ?? {})]) {
    registerMarked(change.before, change.before_sensitive, secrets);
    registerMarked(change.after, change.after_sensitive, secrets);
  }
  for (const action of plan.action_invocations ?? [])
    registerMarked(action.config_values, action.config_sensitive, secrets);
}

export function registerStateSecrets(values: ValuesJson | undefined, secrets: Secrets): void {
  for (const output of Object.values(values?.outputs ?? {}))
    if (output?.sensitive) registerSecretLeaves(output.value, secrets);
  for (const resource of listStateResources(values))
    registerMarked(resource.values, resource.sensitive_values, secrets);
}

/** Registers every leaf of some JSON data as a secret. */
export function registerSecretLeaves(data: unknown, secrets: Secrets): void {
  if (typeof data === "string" || typeof data === "number" || typeof data === "bigint") secrets.add(String(data));
  else if (typeof data === "object" && data !== null)
    for (const item of Object.values(data)) registerSecretLeaves(item, secrets);
}

function registerConfigSecrets(module: ConfigModuleJson | undefined, secrets: Secrets): void {
  for (const variable of Object.values(module?.variables ?? {}))
    if (variable.sensitive) registerSecretLeaves(variable.default, secrets);
  for (const call of Object.values(module?.module_calls ?? {})) {
    for (const [name, variable] of Object.entries(call.module?.variables ?? {})) {
      if (variable.sensitive) registerSecretLeaves(call.expressions?.[name]?.constant_value, secrets);
    }
    registerConfigSecrets(call.module, secrets);
  }
}

function registerMarked(data: unknown, marks: unknown, secrets: Secrets): void {
  if (marks === true) registerSecretLeaves(data, secrets);
  else if (typeof marks === "object" && marks !== null) {
    for (const [key, mark] of Object.entries(marks)) registerMarked(memberOf(data, key), mark, secrets);
  }
}
