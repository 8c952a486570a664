import { canonical } from "../lib/digest.ts";
import { distinctBy } from "../lib/distinct.ts";
import { memoize } from "../lib/memoize.ts";
import { matchesAny } from "../lib/pattern.ts";
import type { Cluster } from "../model/cluster.ts";
import { isOfKind, type PlanKind } from "../model/plan-kind.ts";
import type { Environments, Policy, Protection, Rule, Rules, RulesInForce, Timing } from "../model/policy.ts";

/** What selects rules. An `undefined` name stands for the policy itself, which only rules without `clusters` select. */
export interface RuleSubject {
  /** The cluster's name, and then its former ones. */
  names: (string | undefined)[];
  authors: string[];
  /** With none, no rule with `plan` is selected. */
  plan?: PlanKind;
}

const rulesByPolicy = new WeakMap<Policy, Map<string, RulesInForce>>();

/**
 * The one place where the policy is turned into rules: for the gate, the apply, a fleet's environments and the CLI.
 * Among a cluster's names the stricter value wins, or a rename would be a way around the rules.
 */
export function rulesInForce(policy: Policy, { names, authors, plan }: RuleSubject): RulesInForce {
  const known = memoize(rulesByPolicy, policy, () => new Map<string, RulesInForce>());
  return memoize(known, JSON.stringify([names, authors, plan]), () => combineRules(policy, { names, authors, plan }));
}

export function hasBeforeMergeRules({ rules }: Policy): boolean {
  return rules.some(({ apply }) => apply === "before-merge");
}

export function hasPlanRules({ rules }: Policy): boolean {
  return rules.some(({ plan }) => plan);
}

/** The policy as it is for a plan that is of this kind at best. */
export function limitPlanRules(policy: Policy, kind: PlanKind | undefined): Policy {
  const rules = policy.rules.filter(({ plan }) => isOfKind(kind, plan));
  return rules.length === policy.rules.length ? policy : { ...policy, rules };
}

function combineRules(policy: Policy, { names, authors, plan }: RuleSubject): RulesInForce {
  const all = [...new Set(names)].map((name) => rulesFor(policy, name, authors, plan));
  const onCall = all.map(({ emergency }) => emergency);
  return {
    approvalRules: all.map(({ approvers, approvals, selfApproval }) => ({ approvers, approvals, selfApproval })),
    requireLgtm: all.some(({ requireLgtm }) => requireLgtm),
    emergency: onCall.every((list) => list !== undefined) ? onCall : undefined,
    approvalMaxAgeMs: lowest(all.map(({ approvalMaxAgeMs }) => approvalMaxAgeMs)),
    apply: (["manual", "before-merge"] as const).find((one) => all.some(({ apply }) => apply === one)) ?? "auto",
    ...strictestProtection(all),
    checks: distinctBy(
      all.flatMap(({ checks }) => checks),
      canonical,
    ),
    ...firstEnvironments(all),
    ...strictestTiming(all.map(({ soakMs, windows }) => ({ soakMs, windows: windows && [windows] }))),
    driftEveryMs: all.every(({ driftEveryMs }) => driftEveryMs)
      ? lowest(all.map((one) => one.driftEveryMs))
      : undefined,
  };
}

/** The names whose rules and freezes a cluster is under. A preview has only its template's. */
export function namesOf({
  name,
  renamedFrom,
  previewOf,
}: Pick<Cluster, "name" | "renamedFrom" | "previewOf">): string[] {
  if (previewOf) return [previewOf.template];
  return renamedFrom === undefined ? [name] : [name, renamedFrom];
}

export function needsReview({ approvalRules }: RulesInForce): boolean {
  return approvalRules.some(({ approvals }) => approvals > 0);
}

export function strictestProtection(all: Protection[]): Protection {
  return {
    protect: [...new Set(all.flatMap(({ protect }) => protect))],
    maxDeletes: lowest(all.map(({ maxDeletes }) => maxDeletes)),
  };
}

export function strictestTiming(all: Timing[]): Timing {
  const windows = distinctBy(
    all.flatMap((one) => one.windows ?? []),
    canonical,
  );
  const soakMs = Math.max(0, ...all.map((one) => one.soakMs ?? 0));
  return { soakMs: soakMs > 0 ? soakMs : undefined, windows: windows.length > 0 ? windows : undefined };
}

export function firstEnvironments(all: Environments[]): Environments {
  return {
    environment: all.find(({ environment }) => environment)?.environment,
    planEnvironment: all.find(({ planEnvironment }) => planEnvironment)?.planEnvironment,
  };
}

function lowest(limits: (number | undefined)[]): number | undefined {
  const set = limits.filter((limit) => limit !== undefined);
  return set.length > 0 ? Math.min(...set) : undefined;
}

/** Later values win, but `protect` and `checks` add up. With no cluster, only the rules without `clusters` apply. */
export function rulesFor(policy: Policy, cluster: string | undefined, authors: string[], plan?: PlanKind): Rules {
  let rules: Rules = { approvals: 1, selfApproval: false, requireLgtm: false, apply: "auto", protect: [], checks: [] };
  for (const rule of policy.rules.filter(
    (candidate) => isOfKind(plan, candidate.plan) && selects(candidate, cluster, authors),
  )) {
    const { clusters: _clusters, authors: _authors, plan: _plan, protect = [], checks = [], ...values } = rule;
    rules = {
      ...rules,
      ...values,
      protect: [...new Set([...rules.protect, ...protect])],
      checks: distinctBy([...rules.checks, ...checks], canonical),
    };
  }
  for (const key of ["environment", "planEnvironment"] as const) {
    if (cluster !== undefined && rules[key]) rules[key] = rules[key].replaceAll("{cluster}", cluster);
  }
  return rules;
}

function selects({ clusters, authors: patterns }: Rule, cluster: string | undefined, authors: string[]): boolean {
  if (clusters && (cluster === undefined || !matchesAny(clusters, cluster))) return false;
  if (!patterns) return true;
  const lowered = patterns.map((pattern) => pattern.toLowerCase());
  return authors.length > 0 && authors.every((author) => matchesAny(lowered, author.toLowerCase()));
}

/** The rules, from either side, that were added, removed or altered, or that changed places with another. */
export function changedRules(before: Policy, after: Policy): Rule[] {
  const [old, fresh] = [keyed(before), keyed(after)];
  const oldOrder = [...old.keys()].filter((key) => fresh.has(key));
  const places = new Map([...fresh.keys()].filter((key) => old.has(key)).map((key, place) => [key, place]));
  const unmoved = new Set<string>();
  let furthest = -1;
  oldOrder.forEach((key, place) => {
    // Its order is unchanged if it kept its place and no earlier rule moved behind it.
    if (places.get(key) === place && furthest < place) unmoved.add(key);
    furthest = Math.max(furthest, places.get(key) ?? place);
  });
  return [...new Map([...old, ...fresh])].filter(([key]) => !unmoved.has(key)).map(([, rule]) => rule);
}

/** Equal rules are told apart by their number among themselves. */
function keyed({ rules }: Policy): Map<string, Rule> {
  const counts = new Map<string, number>();
  return new Map(
    rules.map((rule) => {
      const text = canonical(rule);
      counts.set(text, (counts.get(text) ?? 0) + 1);
      return [`${counts.get(text)} ${text}`, rule];
    }),
  );
}
