import type { Digest } from "../../lib/digest.ts";
import type { Attribute, Change } from "../../model/change.ts";
import { ABSENT, childOf, keysOf, sameValue } from "../../model/value.ts";
import { isUnionOfEdits } from "./list-items.ts";
import { isEmpty, matches, stripUnchangedMark, type HashedValue } from "./match.ts";

/** Attributes as a tree, so that a value can be looked up at any depth, wherever each plan split its paths. */
interface AttributeNode {
  attribute?: Attribute<Digest>;
  children: Map<string, AttributeNode>;
}

/** One change's attributes at one path: the `values` there, or the `node` under which they continue. */
interface Cursor {
  node?: AttributeNode;
  values?: { before: HashedValue; after: HashedValue };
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

  const visit = (path: string[], freshCursor: Cursor, approvedCursors: Cursor[], writtenCursors: Cursor[]): void => {
    const { before, after } = freshCursor.values ?? { before: ABSENT, after: ABSENT };
    if (!freshCursor.node && !whole && (sameValue(before, after) || (isEmpty(before) && isEmpty(after)))) return;
    const startsFromApproved = (cursor: Cursor) =>
      whole ||
      [cursor, ...writtenCursors].some((other) => matchesAt(other, other === cursor ? "before" : "after", before));
    if (
      !freshCursor.node &&
      approvedCursors.some((cursor) => matchesAt(cursor, "after", after) && startsFromApproved(cursor))
    )
      return;

    if (!whole && freshCursor.values) {
      const edits = approvedCursors.flatMap((cursor) => (startsFromApproved(cursor) ? (cursor.values ?? []) : []));
      if (isUnionOfEdits(freshCursor.values, edits)) return;
    }

    const keys = keysBelow(freshCursor, whole ? approvedCursors : []);
    if (!freshCursor.node && !canDescend(before, after, approvedCursors, whole, keys)) {
      paths.push(path.join("."));
      return;
    }
    for (const key of keys) {
      const descend = (cursor: Cursor) => childCursor(cursor, key);
      visit([...path, key], descend(freshCursor), approvedCursors.map(descend), writtenCursors.map(descend));
    }
  };

  const rootCursor = (attributes: Attribute<Digest>[], isWhole: boolean): Cursor => ({
    node: buildTree(attributes),
    whole: isWhole,
  });
  visit(
    [],
    rootCursor(fresh.attributes, whole),
    approved.map((change) =>
      listsWhole(change)
        ? rootCursor(change.attributes, true)
        : rootCursor(whole ? stripUnchangedMarks(change.attributes) : change.attributes, false),
    ),
    written.map((attributes) => rootCursor(stripUnchangedMarks(attributes), false)),
  );
  return paths;
}

function buildTree(attributes: Attribute<Digest>[]): AttributeNode {
  const root: AttributeNode = { children: new Map() };
  for (const attribute of attributes) {
    let node = root;
    for (const key of attribute.path) {
      const child = node.children.get(key) ?? { children: new Map<string, AttributeNode>() };
      node.children.set(key, child);
      node = child;
    }
    node.attribute = attribute;
  }
  return root;
}

function childCursor({ node, values, whole }: Cursor, key: string): Cursor {
  if (values) return { whole, values: { before: childOf(values.before, key), after: childOf(values.after, key) } };
  const child = node?.children.get(key);
  if (child) return child.attribute ? { whole, values: child.attribute } : { whole, node: child };
  return whole ? { whole, values: { before: ABSENT, after: ABSENT } } : { whole };
}

function matchesAt({ values }: Cursor, side: "before" | "after", fresh: HashedValue): boolean {
  return values !== undefined && matches(values[side], fresh);
}

function keysBelow(freshCursor: Cursor, approvedCursors: Cursor[]): string[] {
  const keys = ({ node, values }: Cursor, includeBefore: boolean) => [
    ...(node?.children.keys() ?? []),
    ...(values ? [...keysOf(values.after), ...(includeBefore ? keysOf(values.before) : [])] : []),
  ];
  return [
    ...new Set([
      ...keys(freshCursor, !freshCursor.whole),
      ...approvedCursors.flatMap((cursor) => (cursor.whole ? keys(cursor, false) : [])),
    ]),
  ];
}

/** Maps are compared key by key, and lists item by item where their length is one that is known to be right. */
function canDescend(
  before: HashedValue,
  after: HashedValue,
  approvedCursors: Cursor[],
  whole: boolean,
  keys: string[],
): boolean {
  if (keys.length === 0) return false;
  const mapLike = (value: HashedValue) => value.kind === "map" || value.kind === "absent";
  if (mapLike(after)) {
    if (!whole) return mapLike(before);
    return approvedCursors.some(({ node, values }) => (node ? after.kind === "map" : values && mapLike(values.after)));
  }
  const length = indexableLength(after);
  if (length === undefined) return false;
  const hasSameLength = (value: HashedValue | undefined) => value !== undefined && indexableLength(value) === length;
  if (!whole) return hasSameLength(before);
  return approvedCursors.some(({ node, values }) => (node ? length === 1 : hasSameLength(values?.after)));
}

/** Only where an index names an item: in a list, and in a set of one. */
function indexableLength(value: HashedValue): number | undefined {
  return value.kind === "list" || (value.kind === "set" && value.items.length === 1) ? value.items.length : undefined;
}

function stripUnchangedMarks(attributes: Attribute<Digest>[]): Attribute<Digest>[] {
  return attributes.map((attribute) => ({ ...attribute, after: stripUnchangedMark(attribute.after) }));
}
