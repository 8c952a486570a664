import { expect, test } from "vitest";
import { findViolations } from "./oracle.ts";

const SOUND = "approved v1, merged a v1, started 1, create a v1 1 1, made a v1 1";

test.each([
  [SOUND, undefined],
  [`${SOUND}, lost 1, started 2, create a v1 2 2`, undefined],
  [`${SOUND}, approved gone2, merged a gone2, started 2, destroy a v1 2 2`, undefined],
  [`${SOUND}, merged a v2, started 2, create a v2 2 2`, "Created without approval"],
  [`${SOUND}, approved v2, started 2, create a v2 2 2`, "Created without approval"],
  [`${SOUND}, merged a gone2, started 2, destroy a v1 2 2`, "Destroyed without approval"],
  [`${SOUND}, started 2, create a v1 2 2`, "Applied twice"],
  ["approved v1, merged a v1, started 1, create a v1 1 2", "A writer without the lock"],
  ["approved v1, merged a v1, merged a gone2, started 1, create a v1 1 1", "Something removed came back"],
])("the chaos run's oracle reads %j as: %s", (log, verdict) => {
  const found = findViolations(log.split(", ").map((line) => line.split(" ")));
  expect(found.map((text) => text.split(":")[0])).toEqual(verdict ? [verdict] : []);
});
