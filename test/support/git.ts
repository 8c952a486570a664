import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Files, tempDir, writeFiles } from "./temp.ts";

/** Git, deaf to the settings of whoever runs the tests. */
export const GIT_ENV = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

export interface GitOptions {
  input?: string | Uint8Array;
  env?: Record<string, string>;
}

export function gitBytes(dir: string, args: string[], { input, env }: GitOptions = {}): Buffer {
  return execFileSync("git", ["-c", "user.name=alice", "-c", "user.email=alice@example.com", ...args], {
    cwd: dir,
    input,
    env: { ...GIT_ENV, ...env },
    stdio: "pipe",
    maxBuffer: Infinity,
  });
}

/** What git printed, trimmed. It blocks, so it must not be aimed at a server in this process. */
export function git(dir: string, args: string[], options?: GitOptions): string {
  return gitBytes(dir, args, options).toString().trim();
}

/** Each ref of a bare repository, and HEAD, with what it holds. Reading the files is far cheaper than starting git. */
export function readRefs(dir: string): Map<string, string> {
  const read = (path: string) => {
    try {
      return readFileSync(join(dir, path), "utf8").trim();
    } catch {
      // A folder, or a ref that was just deleted.
      return "";
    }
  };
  const packed = existsSync(join(dir, "packed-refs")) ? [...read("packed-refs").matchAll(/^(\w+) (.+)$/gm)] : [];
  const loose = ["HEAD", ...listFiles(dir, "refs")].map((ref) => [ref, read(ref)]);
  return new Map([...packed.map(([, id, ref]) => [ref, id]), ...loose.filter(([, held]) => held)]);
}

function listFiles(dir: string, folder: string): string[] {
  try {
    return readdirSync(join(dir, folder), { withFileTypes: true }).flatMap((entry) => {
      const path = `${folder}/${entry.name}`;
      return entry.isDirectory() ? listFiles(dir, path) : path.endsWith(".lock") ? [] : path;
    });
  } catch {
    // Git removes a folder with its last ref.
    return [];
  }
}

/** A repository with a work tree and no remote, whose `main` has one commit of these files. */
export async function localRepo(files: Files = {}): Promise<string> {
  const dir = await tempDir();
  git(dir, ["init", "--quiet", "--initial-branch=main"]);
  await commitFiles(dir, files, "Start");
  return dir;
}

/** Writes the files, commits the whole work tree, and gives the commit's ID. */
export async function commitFiles(dir: string, files: Files, message = "Change files"): Promise<string> {
  await writeFiles(dir, files);
  git(dir, ["add", "--all"]);
  git(dir, ["commit", "--quiet", "--allow-empty", "--message", message]);
  return git(dir, ["rev-parse", "HEAD"]);
}
