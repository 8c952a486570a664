/** A file that an apply generated, to be stored in git. */
export interface Asset {
  /** POSIX, relative to the cluster's assets folder. */
  path: string;
  content: Uint8Array;
  /** It is stored only encrypted, as `PATH.age`. */
  sensitive: boolean;
  /** Once it is stored, it is never written again. */
  once?: boolean;
}

export const ASSETS_VERSION = 1;

export const OUTPUTS_FILE = "outputs.json";
export const VERSIONS_FILE = "versions.json";
/** Holds each sensitive output as `STAGE/NAME`. */
export const OUTPUTS_FOLDER = "outputs";
/** Holds what `assets.files` matches, each under its path in the repository. */
export const FILES_FOLDER = "files";

/** Whether the path is relative, has no `.` or `..` segment, and stays out of `.git`. */
export function isSafePath(path: string): boolean {
  return path.split("/").every((part) => !/^(?:\.{0,2}|\.git)$|\0/i.test(part));
}

/** Percent-encodes a name so that it is safe as one path segment. */
export function escapeFileName(name: string): string {
  return name.replace(/^\.|[/\\%\0]/g, (char) => `%${char.charCodeAt(0).toString(16).padStart(2, "0")}`);
}
