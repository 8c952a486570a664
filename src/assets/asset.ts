/** A file to keep. */
export interface Asset {
  /** POSIX, relative to the cluster's assets folder. */
  path: string;
  content: Uint8Array;
  /** It is kept only encrypted, as `PATH.age`. */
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

/** The path stays below its folder, and out of git's own. */
export function isPlainPath(path: string): boolean {
  return path.split("/").every((part) => !/^(?:\.{0,2}|\.git)$|\0/i.test(part));
}

/** A name as one part of a path. */
export function fileName(name: string): string {
  return name.replace(/^\.|[/\\%\0]/g, (char) => `%${char.charCodeAt(0).toString(16).padStart(2, "0")}`);
}
