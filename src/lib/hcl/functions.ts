import { posix } from "node:path";
import { load } from "js-yaml";
import { unlessThrown } from "../unless-thrown.ts";
import { isHclObject, knownText, lazyObject, selectMember, COMPUTED, type HclValue } from "./values.ts";

export type HclFunctions = Record<string, (...args: HclValue[]) => HclValue>;

const MAX_LENGTH = 10_000;

/** For a function of strings that are wholly known. */
function ofTexts(compute: (...texts: string[]) => HclValue): HclFunctions[string] {
  return (...args) => {
    const texts = args.flatMap((arg) => knownText(arg) ?? []);
    return texts.length > 0 && texts.length === args.length ? compute(...texts) : COMPUTED;
  };
}

function toText(value: HclValue): string {
  return typeof value === "string" || typeof value === "number" || typeof value === "boolean"
    ? String(value)
    : COMPUTED;
}

function limited<T extends { length: number }>(value: T): T | string {
  return value.length > MAX_LENGTH ? COMPUTED : value;
}

/** What follows a value that is not known is certain, and what comes before it may be replaced. */
function merge(...objects: HclValue[]): HclValue {
  const members = new Map<string, () => HclValue>();
  for (const object of objects.filter((one) => one !== null)) {
    const names = isHclObject(object) ? Object.keys(object) : [COMPUTED];
    if (names.includes(COMPUTED)) for (const name of members.keys()) members.set(name, () => COMPUTED);
    for (const name of names) members.set(name, () => selectMember(object, name));
  }
  return lazyObject(members);
}

/** The functions of the language that paths and names are usually made with. */
export const HCL_FUNCTIONS: HclFunctions = {
  basename: ofTexts((path) => posix.basename(path)),
  dirname: ofTexts((path) => posix.dirname(path)),
  lower: ofTexts((text) => text.toLowerCase()),
  upper: ofTexts((text) => text.toUpperCase()),
  trimspace: ofTexts((text) => text.trim()),
  chomp: ofTexts((text) => text.replace(/\r?\n$/, "")),
  trimprefix: ofTexts((text, prefix = "") => (text.startsWith(prefix) ? text.slice(prefix.length) : text)),
  trimsuffix: ofTexts((text, suffix = "") => (suffix && text.endsWith(suffix) ? text.slice(0, -suffix.length) : text)),
  split: ofTexts((separator, text = "") => text.split(separator)),
  replace: ofTexts((text, old = "", by = "") =>
    /^\/.*\/$/.test(old) || text.length * by.length > MAX_LENGTH * 100 ? COMPUTED : text.split(old).join(by),
  ),
  jsondecode: ofTexts((text) => unlessThrown(() => JSON.parse(text) as HclValue)),
  yamldecode: ofTexts((text) => unlessThrown(() => load(text) as HclValue) ?? COMPUTED),
  format: (text, ...args) => limited(toText(text).replace(/%[svd]/g, () => toText(args.shift()))),
  join: (separator, list) => (Array.isArray(list) ? limited(list.map(toText).join(toText(separator))) : COMPUTED),
  concat: (...lists) => (lists.every((list) => Array.isArray(list)) ? limited(lists.flat()) : COMPUTED),
  element: selectMember,
  lookup: (object, key, fallback) => {
    const found = selectMember(object, key);
    return found === undefined ? fallback : found;
  },
  merge,
  try: (...values) => values.find((value) => value !== undefined),
};
