import { expect, test } from "vitest";
import { readActionInputs } from "../../src/action/inputs.ts";
import { readResume, resumeText } from "../../src/flows/fleet/resume.ts";

test.each([
  [{ mode: "plan" }, "Give one of auto, route, run, report."],
  [{ "results-dir": "results" }, "results-dir has no use in mode auto"],
  [{ mode: "report" }, "route-digest is needed in mode report"],
  [{ mode: "run", "route-digest": "d" }, "clusters is needed in mode run"],
  [{ mode: "report", "route-digest": "d", resume: "{}" }, "resume has no use in mode report"],
])("%j is refused", (given, words) => {
  expect(() => readActionInputs((name) => ({ "github-token": "t", ...given })[name], {})).toThrow(words);
});

test("resume fits a workflow's inputs, and what Slipway did not write is refused", () => {
  const names = Array.from({ length: 5000 }, (_, at) => String(at).padEnd(63, "x"));
  const text = resumeText({ run: 2, skip: names, resumed: names });
  expect(text.length).toBeLessThan(65_535);
  expect(readResume(text).run).toBe(2);
  for (const bad of ["yes", text.replace('"version":1', '"version":2')])
    expect(() => readResume(bad)).toThrow("Leave it empty");
});
