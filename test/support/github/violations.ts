const violations: string[] = [];

/** A request or a reply that GitHub's API description does not allow. The code under test cannot swallow it. */
export function recordViolation(what: string): void {
  violations.push(what);
}

export function throwViolations(): void {
  const found = violations.splice(0);
  if (found.length > 0) throw new Error(`Not what GitHub's API description allows:\n${found.join("\n")}`);
}
