import type { Attribute, Change } from "../../model/change.ts";
import type { Digest } from "../../lib/digest.ts";
import { ABSENT, childOf, keysOf, mapChildren, sameValue, type Value } from "../../model/value.ts";
import { UNCHANGED } from "../../plan/fingerprint.ts";
import { isEmpty, matches } from "./match.ts";

type Print = Value<Digest>;

/** Attributes as a tree, so that a value can be looked up at any depth, however each plan cut its paths. */
interface Node {
  attribute?: Attribute<Digest>;
  children: Map<string, Node>;
}

/** What one change says about one path. `node` is where its attributes go on below that path. */
interface Claim {
  node?: Node;
  values?: { before: Print; after: Print };
  /** The change lists the whole new object, so it also says that what it does not list is absent. */
  whole: boolean;
}

export function listsWhole({ action }: Pick<Change<unknown>, "action">): boolean {
  return action === "create" || action === "replace";
}

/**
 * The dotted paths at which a fresh change does something that none of the approved changes of its object does.
 * `written` is what Slipway itself has applied to that object since they were planned.
 */
export function unapprovedPaths(
  fresh: Change<Digest>,
  approved: Change<Digest>[],
  written: Attribute<Digest>[][],
): string[] {
  const whole = listsWhole(fresh);
  const paths: string[] = [];

  const visit = (path: string[], own: Claim, claims: Claim[], ours: Claim[]): void => {
    const { before, after } = own.values ?? { before: ABSENT, after: ABSENT };
    if (!own.node && !whole && (sameValue(before, after) || (isEmpty(before) && isEmpty(after)))) return;
    const fromApproved = (claim: Claim) =>
      whole || [claim, ...ours].some((other) => matchesAt(other, other === claim ? "before" : "after", before));
    if (!own.node && claims.some((claim) => matchesAt(claim, "after", after) && fromApproved(claim))) return;

    const keys = keysBelow(own, whole ? claims : []);
    if (!own.node && !canDescend(before, after, claims, whole, keys)) {
      paths.push(path.join("."));
      return;
    }
    for (const key of keys) {
      const down = (claim: Claim) => below(claim, key);
      visit([...path, key], down(own), claims.map(down), ours.map(down));
    }
  };

  const claimOf = (attributes: Attribute<Digest>[], isWhole: boolean): Claim => ({
    node: treeOf(attributes),
    whole: isWhole,
  });
  visit(
    [],
    claimOf(fresh.attributes, whole),
    approved.map((change) =>
      listsWhole(change)
        ? claimOf(change.attributes, true)
        : claimOf(whole ? unmarked(change.attributes) : change.attributes, false),
    ),
    written.map((attributes) => claimOf(unmarked(attributes), false)),
  );
  return paths;
}

function treeOf(attributes: Attribute<Digest>[]): Node {
  const root: Node = { children: new Map() };
  for (const attribute of attributes) {
    let node = root;
    for (const key of attribute.path) {
      const child = node.children.get(key) ?? { children: new Map<string, Node>() };
      node.children.set(key, child);
      node = child;
    }
    node.attribute = attribute;
  }
  return root;
}

function below({ node, values, whole }: Claim, key: string): Claim {
  if (values) return { whole, values: { before: childOf(values.before, key), after: childOf(values.after, key) } };
  const child = node?.children.get(key);
  if (child) return child.attribute ? { whole, values: child.attribute } : { whole, node: child };
  return whole ? { whole, values: { before: ABSENT, after: ABSENT } } : { whole };
}

function matchesAt({ values }: Claim, side: "before" | "after", fresh: Print): boolean {
  return values !== undefined && matches(values[side], fresh);
}

function keysBelow(own: Claim, claims: Claim[]): string[] {
  const keys = ({ node, values }: Claim, both: boolean) => [
    ...(node?.children.keys() ?? []),
    ...(values ? [...keysOf(values.after), ...(both ? keysOf(values.before) : [])] : []),
  ];
  return [
    ...new Set([...keys(own, !own.whole), ...claims.flatMap((claim) => (claim.whole ? keys(claim, false) : []))]),
  ];
}

/** Maps are compared key by key, and lists item by item where their length is one that is known to be right. */
function canDescend(before: Print, after: Print, claims: Claim[], whole: boolean, keys: string[]): boolean {
  if (keys.length === 0) return false;
  const mapLike = (value: Print) => value.kind === "map" || value.kind === "absent";
  if (mapLike(after)) {
    if (!whole) return mapLike(before);
    return claims.some(({ node, values }) => (node ? after.kind === "map" : values && mapLike(values.after)));
  }
  const length = lengthInOrder(after);
  if (length === undefined) return false;
  const asLong = (value: Print | undefined) => value !== undefined && lengthInOrder(value) === length;
  if (!whole) return asLong(before);
  return claims.some(({ node, values }) => (node ? length === 1 : asLong(values?.after)));
}

/** Only where an index names an item: in a list, and in a set of one. */
function lengthInOrder(value: Print): number | undefined {
  return value.kind === "list" || (value.kind === "set" && value.items.length === 1) ? value.items.length : undefined;
}

/** That an update left a secret as it was says nothing about a plan which starts from elsewhere. */
function unmarked(attributes: Attribute<Digest>[]): Attribute<Digest>[] {
  const plain = (value: Print): Print => {
    if (value.kind === "secret" && value.hmac === UNCHANGED) return { kind: "secret" };
    return "items" in value || "entries" in value ? mapChildren(value, plain) : value;
  };
  return attributes.map((attribute) => ({ ...attribute, after: plain(attribute.after) }));
}
