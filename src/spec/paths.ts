import { posix } from "node:path";

export function isSpecFile(path: string): boolean {
  return /\.slipway\.ya?ml$/.test(path);
}

/**
 * Whether the path is in a `NAME_TIMESTAMP` assets folder. Any parent and name count, since `assets-dir` moves
 * these folders and they outlive their clusters.
 */
export function inDefaultAssets(path: string): boolean {
  return /(?:^|\/)[A-Za-z0-9][\w.-]*_\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d\//.test(path);
}

export function isTerraformSource(path: string): boolean {
  return /\.(?:tf|tofu)(?:\.json)?$/.test(path);
}

/** Converts a path relative to `dir` into one relative to the repository's root. */
export function fromRoot(dir: string, path: string): string {
  return posix.join(dir, path).replace(/(?<=.)\/$/, "");
}

/** The same for a glob. The folder's own name stays literal, even when it is `eu (old)`. */
export function globFromRoot(dir: string, glob: string): string {
  return fromRoot(escapeGlob(dir), glob);
}

export function escapeGlob(path: string): string {
  return path.replace(/[*?[\]{}()!|\\]/g, "\\$&");
}

/** The path itself, then each folder above it, ending in ".". */
export function pathAndAncestors(path: string): string[] {
  const all = [path];
  for (let cut = path.lastIndexOf("/"); cut > 0; cut = path.lastIndexOf("/", cut - 1)) all.push(path.slice(0, cut));
  return path === "." ? all : [...all, "."];
}

export function isWithin(path: string, dir: string): boolean {
  return dir === "." || path === dir || path.startsWith(`${dir}/`);
}

export function childPath(dir: string, name: string): string {
  return dir === "." ? name : `${dir}/${name}`;
}
