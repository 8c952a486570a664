import { distinctBy } from "../lib/distinct.ts";
import { FIRST_INPUT_RULES } from "../model/inputs.ts";
import { OWN_DIR, WILDCARD } from "./reference.ts";
import type { ReferenceOrigin, ScanContext, ScanResult, ScanTask } from "./scan-task.ts";

/* A module may read `"${path.module}/${var.name}"`, and its caller pass "../../jobs/x". Neither half names the file. */

/** Notes a path that may be either half. */
export function notePartialPath(scan: ScanContext, result: ScanResult, path: string, origin: ReferenceOrigin): void {
  if (scan.rules === FIRST_INPUT_RULES) return;
  const wildcards = path.split(WILDCARD).length - 1;
  if (wildcards === 0 && path.startsWith("../")) (result.passedPaths ??= []).push(path);
  if (wildcards === 1 && path.startsWith(OWN_DIR) && path.includes(`/${WILDCARD}`)) {
    (result.openPaths ??= []).push({ path, origin });
  }
}

/** A task for each file that the halves found in one stage name together. Variables are not traced, so all pairs are tried. */
export function joinPartialPaths({ layout }: ScanContext, results: ScanResult[]): ScanTask[] {
  const open = results.flatMap(({ openPaths = [] }) => openPaths);
  if (open.length === 0) return [];
  const passed = [...new Set(results.flatMap(({ passedPaths = [] }) => passedPaths))];
  return distinctBy(open, (one) => JSON.stringify(one)).flatMap(({ path: half, origin }) =>
    passed
      .map((value) => half.replace(WILDCARD, () => value))
      .filter((path) => layout.resolve(origin.dir + path.slice(OWN_DIR.length)).kind === "file")
      .map((path): ScanTask => ({ type: "reference", reference: { path, isRead: true, mayBeFolder: false }, origin })),
  );
}
