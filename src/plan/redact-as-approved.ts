import { digestOf, type Digest } from "../lib/digest.ts";
import { findBetween, splitAround, type Span } from "../lib/spans.ts";
import type { Change } from "../model/change.ts";
import { normalizeLeaf } from "../model/normalize-leaf.ts";
import { createKeyRedactor, type ValueRedactor } from "../model/redact.ts";
import { REDACTED, type Redactor, type Secrets } from "../model/secrets.ts";
import { childOf, keysOf, type Value } from "../model/value.ts";
import { digestOfRest } from "./fingerprint.ts";
import { redactAddress, redactChange } from "./redact.ts";

/*
 * A plan and its apply need not know the same secrets: a later stage may have brought one, an apply may have made one,
 * and each job has credentials of its own. So a fresh value is compared with those parts hidden that the approved one
 * hid. The result may show a secret: it is for comparing only, and is never stored or printed.
 */

/** What the approved changes of one object hold. */
interface ApprovedTexts {
  keys: Set<string>;
  digests: Set<Digest>;
  /** One text may stand around secrets of several lengths. */
  hiddenByRest: Map<Digest, Span[][]>;
}

export function redactAsApproved(fresh: Change[], approved: Change<Digest>[], secrets: Secrets): Change[] {
  const byAddress = new Map<string, Change<Digest>[]>();
  for (const change of approved) byAddress.set(change.address, [...(byAddress.get(change.address) ?? []), change]);
  return fresh.map((change) => {
    const own = byAddress.get(redactAddress(change.address, secrets));
    return redactChange(change, secrets, own && createRedactorAsApproved(own, secrets));
  });
}

function createRedactorAsApproved(approved: Change<Digest>[], secrets: Redactor): ValueRedactor {
  const texts: ApprovedTexts = { keys: new Set(), digests: new Set(), hiddenByRest: new Map() };
  for (const { path, before, after } of approved.flatMap(({ attributes }) => attributes)) {
    for (const key of path) texts.keys.add(key);
    for (const value of [before, after]) collectTexts(value, texts);
  }
  const patterns = [...texts.keys]
    .filter((name) => name.includes(REDACTED))
    .map((name) => name.replace(/ #[\w-]+$/, "").split(REDACTED));
  return {
    ...secrets,
    // With a key, a value has one digest, whatever is hidden in it.
    find: secrets.keyed ? secrets.find : (text) => findInValue(text, secrets.find(text), texts),
    findInKey(key) {
      const known = secrets.find(key);
      const candidates = [known, [], ...patterns.map((around) => findBetween(key, around) ?? known)];
      const isApproved = (hidden: Span[]) => texts.keys.has(createKeyRedactor({ ...secrets, find: () => hidden })(key));
      return candidates.find(isApproved) ?? known;
    },
  };
}

function collectTexts(value: Value<Digest>, texts: ApprovedTexts): void {
  if (value.kind === "known") texts.digests.add(value.leaf);
  if (value.kind === "secret" && value.rest && value.hidden)
    texts.hiddenByRest.set(value.rest, [...(texts.hiddenByRest.get(value.rest) ?? []), value.hidden]);
  for (const key of keysOf(value)) {
    if (value.kind === "map") texts.keys.add(key);
    collectTexts(childOf(value, key), texts);
  }
}

function findInValue(text: string, known: Span[], { digests, hiddenByRest }: ApprovedTexts): Span[] {
  if (known.length > 0 && hiddenByRest.has(digestOfRest(splitAround(text, known)))) return known;
  if (digests.has(digestOf(normalizeLeaf(text)))) return [];
  for (const [rest, places] of hiddenByRest) {
    const fits = (hidden: Span[]) =>
      hidden.every(([, end]) => end <= text.length) && digestOfRest(splitAround(text, hidden)) === rest;
    const hidden = places.map((approved) => placeSecrets(approved, known)).find(fits);
    if (hidden) return hidden;
  }
  return known;
}

/** A secret that this run knows may have another length by now. In place of any other, only as much may stand as did. */
function placeSecrets(approved: Span[], known: Span[]): Span[] {
  let shift = 0;
  return approved.map(([approvedStart, approvedEnd]) => {
    const start = approvedStart + shift;
    const end = known.find(([at]) => at === start)?.[1] ?? approvedEnd + shift;
    shift = end - approvedEnd;
    return [start, end];
  });
}
