/** Placeholders for the parts of a path that its text does not give. No real path holds these characters. */
export const HERE = "\uE000";
export const ROOT = "\uE001";
export const WORKSPACE = "\uE002";
export const CLUSTER = "\uE003";
export const ANY = "*";

export const MAX_PATH = 1024;

/** Text that may be a path. It is an input only if the repository has something there. */
export interface Reference {
  /** It may start with OWN_DIR (the folder of the file that holds it) or WORKING_DIR. */
  path: string;
  /** It is certainly read, so it is not a file that the run itself wrote. */
  read: boolean;
  /** It may name a folder. A bare word may not: `prod` is more often a name than the folder of that name. */
  folder: boolean;
}

export function isExplicit(path: string): boolean {
  return path.startsWith(HERE) || path.startsWith(ROOT) || /^\.\.?\//.test(path) || path === "..";
}

export function distinct(references: Reference[]): Reference[] {
  return [...new Map(references.map((one) => [`${one.read} ${one.folder} ${one.path}`, one])).values()];
}

/** A pattern that matches at least what the glob does, with WILDCARD as its only special character. */
export function widen(glob: string): string {
  return glob.replace(/\*\*\/|\{[^{}]*\}|\[[^[\]]*\]|\?/g, ANY).replace(/\*+/g, ANY);
}
