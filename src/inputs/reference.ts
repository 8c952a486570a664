/** Placeholders for the parts of a path that its text does not give. No real path holds these characters. */
export const OWN_DIR = "\uE000";
export const WORKING_DIR = "\uE001";
export const WORKSPACE_NAME = "\uE002";
export const CLUSTER_NAME = "\uE003";
export const REPO_ROOT = "\uE004";
export const WILDCARD = "*";

export const MAX_PATH = 1024;

/** Text that may be a path. It is an input only if the repository has something there. */
export interface PathReference {
  /** It may start with OWN_DIR (the folder of the file that holds it), WORKING_DIR or REPO_ROOT. */
  path: string;
  /** It is certainly read, so it is not a file that the run itself wrote. */
  isRead: boolean;
  /** It may name a folder. A bare word may not: `prod` is more often a name than the folder of that name. */
  mayBeFolder: boolean;
  /** If it is a folder, the command reads what is in it, as `kubectl apply -f .` does. */
  readsFolder?: boolean;
}

export function isExplicitPath(path: string): boolean {
  return [OWN_DIR, WORKING_DIR, REPO_ROOT, "./", "../"].some((start) => path.startsWith(start)) || path === "..";
}

export function dedupeReferences(references: PathReference[]): PathReference[] {
  const keyOf = (one: PathReference) => `${one.isRead} ${one.mayBeFolder} ${one.readsFolder} ${one.path}`;
  return [...new Map(references.map((one) => [keyOf(one), one])).values()];
}

/** A pattern that matches at least what the glob does, with WILDCARD as its only special character. */
export function widenGlob(glob: string): string {
  return glob.replace(/\*\*\/|\{[^{}]*\}|\[[^[\]]*\]|\?/g, WILDCARD).replace(/\*+/g, WILDCARD);
}
