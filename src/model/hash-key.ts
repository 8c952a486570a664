import type { Digest } from "../lib/digest.ts";
import { changesOf, type ClusterPlan } from "./plan.ts";
import type { Secrets } from "./secrets.ts";
import { childOf, keysOf, type Value } from "./value.ts";

/* Fingerprints that were made under different values of `hash-key` cannot be compared. */

const NO_KEY = "none";
/** A plan that has no `keyCheck` shows by its HMACs that there was a key, but not which. */
const SOME_KEY = "some";

/** How the key of a later plan differs from that of an approved one. */
export type KeyMismatch = "missing" | "added" | "other";

/** Tells one key from another, and no more about it than any HMAC in the plan does. */
export function keyCheckOf({ keyed, hmac }: Pick<Secrets, "keyed" | "hmac">): string {
  return keyed ? hmac({ check: "hash-key" }) : NO_KEY;
}

export function findKeyMismatch(approved: ClusterPlan<Digest>, later: string | undefined): KeyMismatch | undefined {
  const earlier = approved.keyCheck ?? inferKey(approved);
  if (earlier === undefined || later === undefined || earlier === later) return undefined;
  if (earlier === NO_KEY) return "added";
  if (later === NO_KEY) return "missing";
  return earlier === SOME_KEY ? undefined : "other";
}

/** A plan with no secret does not tell. Its digests then match under its own key alone. */
function inferKey(plan: ClusterPlan<Digest>): string | undefined {
  const hmacs = changesOf(plan).flatMap(({ attributes }) =>
    attributes.flatMap(({ before, after }) => [...hmacsIn(before), ...hmacsIn(after)]),
  );
  if (hmacs.length === 0) return undefined;
  // With a key, every secret has an HMAC.
  return hmacs.includes(undefined) ? NO_KEY : SOME_KEY;
}

function hmacsIn(value: Value<Digest>): (Digest | undefined)[] {
  return value.kind === "secret" ? [value.hmac] : keysOf(value).flatMap((key) => hmacsIn(childOf(value, key)));
}
