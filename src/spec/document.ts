import type { Finding, Location } from "../model/problem.ts";
import { LIMITS } from "./limits.ts";

/** Every scalar is the text that was written, so `1.30` stays "1.30". Schemas read numbers and booleans from it. */
export type YamlValue = string | null | YamlValue[] | YamlMapping;
export interface YamlMapping {
  [key: string]: YamlValue;
}
export type KeyPath = readonly (string | number)[];

export function isMapping(data: unknown): data is YamlMapping {
  return typeof data === "object" && data !== null && !Array.isArray(data);
}

function child(data: YamlValue | undefined, key: string | number): YamlValue | undefined {
  if (Array.isArray(data)) return typeof key === "number" ? data[key] : undefined;
  return isMapping(data) && Object.hasOwn(data, key) ? data[key] : undefined;
}

/** A YAML file's data, and where each key and item is written. That may be in a base: see merge.ts. */
export class YamlDocument {
  readonly file: string;
  readonly data: YamlValue;
  /** A key that is missing is on the line of its parent. */
  readonly locate: (path: KeyPath) => Location;

  constructor(file: string, data: YamlValue, locate: (path: KeyPath) => Location) {
    this.file = file;
    this.data = data;
    this.locate = locate;
  }

  /** For one file, with the line number of each key and item. */
  static ofFile(file: string, root: YamlValue, lines: WeakMap<object, Map<string | number, number>>): YamlDocument {
    return new YamlDocument(file, root, (path) => {
      let line = 1;
      let data: YamlValue | undefined = root;
      for (const key of path) {
        if (typeof data === "object" && data) line = lines.get(data)?.get(key) ?? line;
        data = child(data, key);
      }
      return { file, line, ...(path.length > 0 && { key: formatKeyPath(path) }) };
    });
  }

  /** The same keys in the same places, with other values. */
  withData(data: YamlValue): YamlDocument {
    return new YamlDocument(this.file, data, this.locate);
  }

  withValue(path: KeyPath, value: YamlValue): YamlDocument {
    const put = (data: YamlValue | undefined, [key, ...rest]: KeyPath): YamlValue => {
      if (key === undefined) return value;
      const inner = put(child(data, key), rest);
      return Array.isArray(data) ? data.with(Number(key), inner) : { ...(isMapping(data) && data), [key]: inner };
    };
    return this.withData(put(this.data, path));
  }

  get(path: KeyPath): YamlValue | undefined {
    return path.reduce<YamlValue | undefined>(child, this.data);
  }

  /**
   * The values at a path such as `stages.*.name`. `*` is every item or entry, or a single string in place of a list.
   * It works on files that fail their schema too, which is how every problem is found at once.
   */
  select(pattern: string): { path: KeyPath; value: YamlValue }[] {
    let found: { path: KeyPath; value: YamlValue }[] = [{ path: [], value: this.data }];
    for (const step of pattern.split(".")) {
      found = found.flatMap(({ path, value }): typeof found => {
        if (step === "*" && typeof value === "string") return [{ path, value }];
        const all = Array.isArray(value) ? [...value.keys()] : Object.keys(value ?? {});
        return (step === "*" ? all : [step]).flatMap((key) => {
          const inner = child(value, key);
          return inner === undefined ? [] : [{ path: [...path, key], value: inner }];
        });
      });
    }
    return found;
  }

  texts(pattern: string): { path: KeyPath; value: string }[] {
    return this.select(pattern).flatMap(({ path, value }) => (typeof value === "string" ? [{ path, value }] : []));
  }

  finding(path: KeyPath, what: string, fix: string): SpecFinding {
    const at = this.locate(path);
    return { at, what, fix, ...(at.file !== this.file && { spec: this.file }) };
  }
}

/** One that lies in a base names the `spec` that it breaks. */
export interface SpecFinding extends Finding {
  spec?: string;
}

function formatKeyPath(path: KeyPath): string {
  return path.map((key, index) => (typeof key === "number" ? `[${key}]` : index ? `.${key}` : key)).join("");
}

/** Sorts one file's findings by line, and replaces those over the limit with a count. */
export function sortAndLimitFindings(findings: Finding[]): Finding[] {
  const sorted = findings.toSorted((a, b) => (a.at?.line ?? 0) - (b.at?.line ?? 0));
  const rest = sorted.splice(LIMITS.findingsPerFile);
  if (!rest[0]) return sorted;
  return [
    ...sorted,
    { at: rest[0].at, what: `There are ${rest.length} more problems.`, fix: "Fix those above first." },
  ];
}
