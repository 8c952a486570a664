export interface FoundFile {
  /** POSIX, relative to the folder that was searched. */
  path: string;
  size: number;
  /** It is a symlink, or lies behind one, that leads out of the folder. */
  escapes: boolean;
}

/** Files on this machine, by absolute path. */
export interface Disk {
  /** Nothing when there is no such file. */
  read(path: string): Promise<Uint8Array | undefined>;
  /** Creates the folders above it. */
  write(path: string, content: Uint8Array | string): Promise<void>;
  /** Creates a folder that only this user can enter. */
  makeDir(path: string): Promise<void>;
  remove(path: string): Promise<void>;
  /** The files below `root` that match any of the globs, sorted. It never enters `.git` or `.terraform`. */
  find(root: string, globs: string[]): Promise<FoundFile[]>;
}
