/**
 * Paths in an object, as `managedFields` writes them: `f:NAME` is a key of a map, `k:{…}` and `v:…` are items of a list,
 * and `.` is the map or item itself.
 */
export interface FieldSet {
  [key: string]: FieldSet | undefined;
}

export function fieldsAt(set: FieldSet | undefined, keys: string[]): FieldSet | undefined {
  return keys.reduce((inner, key) => inner?.[key], set);
}

/** The set that has only `inner`, below `keys`. */
export function nestFields(keys: string[], inner: FieldSet): FieldSet {
  return keys.reduceRight((set, key) => ({ [key]: set }), inner);
}

export function unionOfFields(...sets: (FieldSet | undefined)[]): FieldSet {
  return sets.reduce(unionOfTwo, undefined) ?? {};
}

function unionOfTwo(a: FieldSet | undefined, b: FieldSet | undefined): FieldSet | undefined {
  if (!a || !b) return a ?? b;
  const union = { ...a };
  for (const key in b) union[key] = unionOfTwo(a[key], b[key]);
  return union;
}

/** The set less all that is at or below each of the paths. */
export function withoutFields(set: FieldSet, paths: string[][]): FieldSet {
  return paths.reduce(withoutPath, set);
}

function withoutPath(set: FieldSet, [key = "", ...below]: string[]): FieldSet {
  const { [key]: inner, ...others } = set;
  if (!inner || (below.length > 0 && !fieldsAt(inner, below))) return set;
  const left = below.length > 0 ? withoutPath(inner, below) : {};
  // An empty set would claim the parent whole.
  return isEmptySet(left) ? others : { ...others, [key]: left };
}

export function isEmptySet(set: FieldSet): boolean {
  return Object.keys(set).length === 0;
}
