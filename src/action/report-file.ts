// The file of the output `report`. A comment with no command gets one too, so this imports nothing.
const { appendFileSync, mkdirSync, mkdtempSync, writeFileSync } = process.getBuiltinModule("node:fs");

/** Each step has a file of its own, since a job may run Slipway twice. Gives its path. */
export function writeReportFile(json: string): string {
  const temp = process.env.RUNNER_TEMP || process.getBuiltinModule("node:os").tmpdir();
  mkdirSync(temp, { recursive: true });
  const file = `${mkdtempSync(`${temp}/slipway-report-`)}/report.json`;
  writeFileSync(file, `${json}\n`);
  return file;
}

/** For a run that ends before it has begun, so that a later step can always read the report. */
export function setEmptyReport(): void {
  const outputs = process.env.GITHUB_OUTPUT;
  const json = JSON.stringify({ result: "no-changes", clusters: [], findings: [] }, null, 2);
  if (outputs) appendFileSync(outputs, `report=${writeReportFile(json)}\n`);
}
