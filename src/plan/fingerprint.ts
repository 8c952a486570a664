import { digestOf, type Digest } from "../lib/digest.ts";
import type { Attribute, Change } from "../model/change.ts";
import type { Cluster } from "../model/cluster.ts";
import type { ClusterPlan, StagePlan } from "../model/plan.ts";
import type { Secrets } from "../model/secrets.ts";
import { childOf, keysOf, mapChildren, UNKNOWN, type Scalar, type Value } from "../model/value.ts";
import { withoutVolatile } from "./volatile.ts";

/** Stands for the HMAC of a secret that an update leaves as it is, where there is no `hash-key`. */
export const UNCHANGED = "unchanged";

/** What the ledger and a plan file keep of a redacted plan: enough to compare, and no value. */
export function fingerprintPlan(
  plan: ClusterPlan,
  cluster: Pick<Cluster, "stages">,
  secrets: Secrets,
): ClusterPlan<Digest> {
  const stages = plan.stages.map((stage): StagePlan<Digest> & { name: string } => {
    if (stage.kind === "failed") return stage;
    if (stage.kind === "deferred") return { ...stage, preview: [] };
    const volatile = cluster.stages.find(({ name }) => name === stage.name)?.volatile ?? [];
    const print = {
      ...stage,
      changes: fingerprint(stage.changes, volatile, secrets),
      drift: [],
      outputs: stage.outputs.map(({ path }) => ({ path, before: UNKNOWN, after: UNKNOWN, forces: false })),
    };
    // These list the whole stage, changed or not, and serve only the run that planned it.
    delete print.versions;
    delete print.addresses;
    return print;
  });
  return { ...plan, stages };
}

/** One fingerprint for each redacted change, in the same order. */
export function fingerprint(changes: Change[], volatile: string[], secrets: Secrets): Change<Digest>[] {
  const digests = new Map<Scalar, Digest>();
  const digest = (leaf: Scalar): Digest => {
    let known = digests.get(leaf);
    // With a key, a value and the same value found to be secret give one digest.
    if (known === undefined)
      digests.set(leaf, (known = (secrets.keyed ? secrets.hmac : digestOf)(normalizeLeaf(leaf))));
    return known;
  };
  const print = (value: Value, unchanged: Set<Digest> | undefined): Value<Digest> => {
    if (value.kind === "known") return { kind: "known", leaf: digest(value.leaf) };
    if (value.kind === "absent" || value.kind === "unknown") return value;
    if (value.kind !== "secret") return mapChildren(value, (child) => print(child, unchanged));
    if (secrets.keyed) return value;
    return value.hmac && unchanged?.has(value.hmac) ? { kind: "secret", hmac: UNCHANGED } : { kind: "secret" };
  };

  return withoutVolatile(changes, volatile).map((change) => ({
    ...change,
    attributes: change.attributes.map((attribute): Attribute<Digest> => {
      const unchanged = change.action === "update" ? collectHmacs(attribute.before, new Set()) : undefined;
      return { ...attribute, before: print(attribute.before, undefined), after: print(attribute.after, unchanged) };
    }),
  }));
}

function collectHmacs(value: Value, hmacs: Set<Digest>): Set<Digest> {
  if (value.kind === "secret" && value.hmac) hmacs.add(value.hmac);
  for (const key of keysOf(value)) collectHmacs(childOf(value, key), hmacs);
  return hmacs;
}

/** JSON text is compared as data, unless it has a number so long that parsing would round it. */
function normalizeLeaf(leaf: Scalar): unknown {
  if (typeof leaf === "bigint") return { integer: String(leaf) };
  if (typeof leaf !== "string" || !/^\s*[[{]/.test(leaf) || /[\d.]{16}/.test(leaf)) return leaf;
  try {
    return { json: JSON.parse(leaf, finite) as unknown };
  } catch {
    return leaf;
  }
}

function finite(_key: string, value: unknown): unknown {
  if (value === Infinity || value === -Infinity) throw new RangeError("The number is too large for a double.");
  return value;
}
