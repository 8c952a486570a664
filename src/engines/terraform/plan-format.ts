import { Problem } from "../../model/problem.ts";
import { isRecord, memberOf, parseJsonExact } from "./json.ts";
import { MAX_PLAN_BYTES, planTooLarge } from "./plan-size.ts";

/* The parts of `terraform show -json` that are read. A `*_sensitive` or `*_unknown` field (a mark) has the shape of its
   value, with `true` where it applies. */

export interface ChangeJson {
  actions: string[];
  before?: unknown;
  after?: unknown;
  after_unknown?: unknown;
  before_sensitive?: unknown;
  after_sensitive?: unknown;
  replace_paths?: (string | number)[][];
  importing?: { id?: string; identity?: unknown };
}

export interface ResourceChangeJson {
  address: string;
  previous_address?: string;
  mode?: string;
  type?: string;
  deposed?: string;
  action_reason?: string;
  change: ChangeJson;
}

export interface InvocationJson {
  address: string;
  type?: string;
  config_values?: unknown;
  config_sensitive?: unknown;
  config_unknown?: unknown;
}

export interface StateResourceJson {
  address: string;
  mode?: string;
  type?: string;
  tainted?: boolean;
  deposed_key?: string;
  depends_on?: string[];
  values?: unknown;
  sensitive_values?: unknown;
}

interface StateModuleJson {
  resources?: StateResourceJson[];
  child_modules?: StateModuleJson[];
}

export interface ValuesJson {
  outputs?: Record<string, { sensitive?: boolean; value?: unknown; type?: unknown } | null>;
  root_module?: StateModuleJson;
}

export interface ConfigModuleJson {
  variables?: Record<string, { sensitive?: boolean; default?: unknown }>;
  resources?: { address: string; provisioners?: { type: string }[] }[];
  module_calls?: Record<
    string,
    { module?: ConfigModuleJson; expressions?: Record<string, { constant_value?: unknown }> }
  >;
}

export interface PlanJson {
  format_version: string;
  terraform_version?: string;
  errored?: boolean;
  variables?: Record<string, { value?: unknown } | null>;
  planned_values?: ValuesJson;
  prior_state?: { values?: ValuesJson };
  configuration?: { root_module?: ConfigModuleJson };
  resource_changes?: ResourceChangeJson[];
  resource_drift?: ResourceChangeJson[];
  relevant_attributes?: { resource: string; attribute?: (string | number)[] }[];
  output_changes?: Record<string, ChangeJson>;
  action_invocations?: InvocationJson[];
  deferred_changes?: unknown[];
}

const HOW_TO_MAKE_PLAN =
  "Make one with `terraform plan -out=plan.bin`, then `terraform show -json plan.bin > plan.json`.";
const PLAN_KEYS = ["planned_values", "resource_changes", "output_changes", "action_invocations", "errored"];

/** No message quotes the text, which may hold secrets. */
export function parsePlanJson(text: string, name: string): PlanJson {
  if (text.length > MAX_PLAN_BYTES) throw planTooLarge(name);
  const problem = (what: string, fix = HOW_TO_MAKE_PLAN) => new Problem({ what: `${name} ${what}`, fix });
  const trimmed = text.trim();
  let data: unknown;
  try {
    data = parseJsonExact(trimmed);
  } catch {
    throw problem(explainInvalidJson(trimmed));
  }
  if (!isRecord(data)) throw problem("is not a plan.");
  const version = data.format_version;
  if (typeof version === "string" && !/^[01](?:\.|$)/.test(version)) {
    const what = `has plan format ${version.slice(0, 20)}, and only versions 0.x and 1.x are understood.`;
    throw problem(what, "Upgrade Slipway, or plan with an older engine.");
  }
  if (typeof version !== "string" || !PLAN_KEYS.some((key) => key in data)) {
    const isState =
      "lineage" in data || (version !== undefined && ("values" in data || Object.keys(data).length === 1));
    throw problem(isState ? "is a state, not a plan." : "is not a plan.");
  }
  const damaged = findDamagedKey(data);
  if (damaged) throw problem(`is damaged: its ${damaged} cannot be read.`);
  return data as unknown as PlanJson;
}

export function listStateResources(values: ValuesJson | undefined): StateResourceJson[] {
  const within = (module?: StateModuleJson): StateResourceJson[] =>
    (module?.resources ?? []).concat((module?.child_modules ?? []).flatMap(within));
  return within(values?.root_module);
}

function explainInvalidJson(text: string): string {
  if (text === "") return "is empty.";
  if (text.startsWith("PK")) return "is a binary plan file, not its JSON.";
  if (text.startsWith('{"@level"')) return "is the log of `plan -json`, not a plan.";
  return text.startsWith("{") ? "is cut short or damaged: it is not valid JSON." : "is not a plan: it is not JSON.";
}

function findDamagedKey(plan: Record<string, unknown>): string | undefined {
  const hasAddress = (entry: unknown) => typeof memberOf(entry, "address") === "string";
  const hasActions = (change: unknown) => Array.isArray(memberOf(change, "actions"));
  const isChange = (entry: unknown) => hasAddress(entry) && hasActions(memberOf(entry, "change"));
  const lists = { resource_changes: isChange, resource_drift: isChange, action_invocations: hasAddress };
  for (const [key, isValid] of Object.entries(lists)) {
    const list = plan[key] ?? [];
    if (!Array.isArray(list) || !list.every(isValid)) return key;
  }
  const outputs = plan.output_changes ?? {};
  return isRecord(outputs) && Object.values(outputs).every(hasActions) ? undefined : "output_changes";
}
