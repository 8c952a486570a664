/** What an expression gives, as far as text tells. `undefined` is an error, which `try` passes over. */
export type HclValue = string | number | boolean | null | undefined | HclValue[] | HclObject;
export interface HclObject {
  [key: string]: HclValue;
}

/** A value that only a run can tell. Inside a longer string, it stands for the part that is not known. */
export const COMPUTED = "\uE005";

export function isHclObject(value: HclValue): value is HclObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function knownText(value: HclValue): string | undefined {
  return typeof value === "string" && !value.includes(COMPUTED) ? value : undefined;
}

/** An attribute or an element. An object that has the key COMPUTED may have any other. */
export function selectMember(value: HclValue, key: HclValue): HclValue {
  if (value === undefined || key === undefined) return undefined;
  const name = typeof key === "number" ? String(key) : knownText(key);
  if (typeof value !== "object" || value === null || name === undefined || name === "*") return COMPUTED;
  if (Object.hasOwn(value, name)) return (value as HclObject)[name];
  return Array.isArray(value) || COMPUTED in value ? COMPUTED : undefined;
}

/** How many members may wait for each other, which bounds the stack. */
const MAX_PENDING = 100;
let pending = 0;

/** An object whose members are worked out when they are first read. One that needs itself is not known. */
export function lazyObject(members: Iterable<[string, () => HclValue]>): HclObject {
  const object = Object.create(null) as HclObject;
  for (const [name, compute] of members) {
    const get = () => {
      Object.defineProperty(object, name, { value: COMPUTED, writable: true });
      try {
        return ++pending > MAX_PENDING ? COMPUTED : (object[name] = compute());
      } finally {
        pending--;
      }
    };
    Object.defineProperty(object, name, { get, enumerable: true, configurable: true });
  }
  return object;
}

/** Every string in a value. Parts that are shared are visited once. */
export function listHclStrings(value: HclValue, seen = new Set<object>()): string[] {
  if (typeof value === "string") return [value];
  if (typeof value !== "object" || value === null || seen.has(value)) return [];
  seen.add(value);
  return Object.values(value).flatMap((member) => listHclStrings(member, seen));
}
