import { matchesPattern } from "../lib/pattern.ts";
import type { ClusterPlan } from "../model/plan.ts";
import type { Protection } from "../model/policy.ts";
import type { Finding } from "../model/problem.ts";
import { closest } from "../spec/suggest.ts";

/**
 * Warns of each `protect` pattern that matches nothing here, but nearly does: it is misspelt, or the object lies in a
 * module. One that is not near anything is left alone, since a rule for many clusters names what only some of them have.
 */
export function warnOfUnmatchedProtection({ stages }: ClusterPlan, { protect }: Protection): Finding[] {
  if (protect.length === 0) return [];
  const addresses = stages.flatMap((stage) =>
    stage.kind === "planned" ? (stage.addresses ?? stage.changes.map(({ address }) => address)) : [],
  );
  return protect.flatMap((pattern) => {
    if (addresses.some((address) => matchesPattern(pattern, address))) return [];
    const meant = suggestPattern(pattern, addresses);
    if (meant === undefined) return [];
    return [
      {
        what: `The policy's \`protect\` pattern \`${pattern}\` matches nothing in this cluster.`,
        fix: `Did you mean \`${meant}\`?`,
      },
    ];
  });
}

function suggestPattern(pattern: string, addresses: string[]): string | undefined {
  const words = new Set(addresses.flatMap((address) => address.match(/[\w-]+/g) ?? []));
  const respelt = pattern.replace(/[\w-]+/g, (word) => (words.has(word) ? word : (closest(word, words) ?? word)));
  const candidates = [pattern, respelt].flatMap((one) => [one, `${one}[*]`, `*.${one}`, `${one}.*`]);
  return candidates.find((candidate) => addresses.some((address) => matchesPattern(candidate, address)));
}
