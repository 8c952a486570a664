import { digestOf, type Digest } from "../lib/digest.ts";
import { formerChange, type Attribute, type Change } from "../model/change.ts";
import type { Cluster } from "../model/cluster.ts";
import { normalizeLeaf } from "../model/normalize-leaf.ts";
import type { ClusterPlan, StagePlan } from "../model/plan.ts";
import type { Secrets } from "../model/secrets.ts";
import { childOf, keysOf, mapChildren, UNKNOWN, type Scalar, type Value } from "../model/value.ts";
import { needsFormer } from "./former-redaction.ts";
import { withoutVolatile } from "./volatile.ts";

/** Stands for the HMAC of a secret that an update leaves as it is, where there is no `hash-key`. */
export const UNCHANGED = "unchanged";
/** Stands for a secret in a text that is digested. JSON text stays JSON with it. */
const SECRET_PLACE = "\uFFFC";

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
    delete print.outputValues;
    return print;
  });
  return { ...plan, stages };
}

/** One fingerprint for each redacted change, in the same order. */
export function fingerprint(changes: Change[], volatile: string[], secrets: Secrets): Change<Digest>[] {
  const print = createChangePrinter(secrets);
  const formers = changes.some(({ formerly }) => formerly) ? withoutVolatile(changes.map(formerChange), volatile) : [];
  return withoutVolatile(changes, volatile).map((change, index) => {
    const now = print(change);
    const former = change.formerly && formers[index] && print(formers[index]);
    if (!former || !needsFormer(former, now)) return now;
    const { address, movedFrom, importing, attributes } = former;
    return { ...now, formerly: { address, movedFrom, importing, volatile: former.volatile, attributes } };
  });
}

/** The digest of the text around a value's secrets. It says nothing about them, so it needs no key. */
export function digestOfRest(around: string[]): Digest {
  return digestOf(normalizeLeaf(around.join(SECRET_PLACE)));
}

function createChangePrinter(secrets: Secrets): (change: Change) => Change<Digest> {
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
    const { hmac, around, hidden } = value;
    if (secrets.keyed) return { kind: "secret", hmac };
    return {
      kind: "secret",
      ...(hmac && unchanged?.has(hmac) && { hmac: UNCHANGED }),
      ...(around && { rest: digestOfRest(around), hidden }),
    };
  };

  return (change) => {
    const attributes = change.attributes.map((attribute): Attribute<Digest> => {
      const unchanged = change.action === "update" ? collectHmacs(attribute.before, new Set()) : undefined;
      return { ...attribute, before: print(attribute.before, undefined), after: print(attribute.after, unchanged) };
    });
    const printed = { ...change, attributes, formerly: undefined };
    delete printed.formerly;
    return printed;
  };
}

function collectHmacs(value: Value, hmacs: Set<Digest>): Set<Digest> {
  if (value.kind === "secret" && value.hmac) hmacs.add(value.hmac);
  for (const key of keysOf(value)) collectHmacs(childOf(value, key), hmacs);
  return hmacs;
}
