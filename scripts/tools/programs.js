import { execFile } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";

/** The first of these programs that is on PATH. */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(isExecutable);
}

function isExecutable(file) {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Quiet unless it fails, and then the error holds what the program printed. */
export async function runQuietly(program, args, options = {}) {
  try {
    return (await promisify(execFile)(program, args, { maxBuffer: Infinity, ...options })).stdout;
  } catch (error) {
    throw new Error(`${error.message}${error.stdout ?? ""}`.trim(), { cause: error });
  }
}
