import { readFileSync } from "node:fs";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { classify } from "../../src/retry/classify.ts";

const reported = load(readFileSync(new URL("reported-errors.yaml", import.meta.url), "utf8"));

test("errors from public trackers get their labels, but for those marked as still missed", () => {
  const isRetried = (summary) => ["transient", "timeout"].includes(classify({ summary }, { on: [], never: [] }));
  const wrong = reported.filter(({ text, label }) => isRetried(text) !== (label === "transient"));
  expect(wrong).toEqual(reported.filter(({ missed }) => missed === "still"));
});
