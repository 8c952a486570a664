import { describe, expect, test } from "vitest";
import { readPlanJson } from "../../../src/engines/terraform/plan-json.ts";
import { findUncovered } from "../../../src/gate/coverage/coverage.ts";
import { changeSchema } from "../../../src/model/change.ts";
import { fingerprint } from "../../../src/plan/fingerprint.ts";
import { redactAsApproved } from "../../../src/plan/redact-as-approved.ts";
import { createSecrets } from "../../../src/system/secrets.ts";
import { approvedPlanOf, changeFrom, journalOf, stageOf } from "../../support/changes.ts";
import { CASES, JOB_TOKEN, PASSWORD, REGION } from "./cases.ts";
import stored from "./stored.json" with { type: "json" };

describe.each([undefined, "a key"])("an approval of the first release, with the hash key %s", (hashKey) => {
  const approvedFor = (name) => [stored[name][hashKey ? 1 : 0]];

  /** With `approved`, as the apply compares it. Without, as the ledger stores a later plan. */
  function printsOf(one, approved = []) {
    const secrets = createSecrets({ hashKey });
    secrets.add(PASSWORD);
    secrets.add(JOB_TOKEN);
    secrets.addSetting(REGION);
    const json = JSON.stringify({ format_version: "1.2", resource_changes: [{ type: "t", mode: "managed", ...one }] });
    const changes = Array.isArray(one)
      ? [changeFrom({ address: "script", type: "script", object: undefined, after: { output: one } })]
      : readPlanJson(json, { secrets, name: "plan" }).changes;
    const prints = fingerprint(redactAsApproved(changes, approved, secrets), [], secrets);
    return changeSchema.array().parse(JSON.parse(JSON.stringify(prints)));
  }

  const uncovered = (approved, fresh, journal = []) =>
    findUncovered("infra", fresh, {
      approvedPlans: [approvedPlanOf([stageOf(approved)])],
      journal,
      isProtected: () => false,
    });

  test.each(Object.keys(CASES))("covers the apply of %s", (name) => {
    expect(uncovered(approvedFor(name), printsOf(CASES[name], approvedFor(name)))).toEqual([]);
  });

  // With no key, the release stored a digest that had the job's token in it, and no plan may store that again.
  const comparable = Object.keys(CASES).filter((name) => hashKey ?? !name.includes("token"));
  test.each(comparable)("carries over to a later plan of %s", (name) => {
    const later = printsOf(CASES[name]);
    expect(uncovered(approvedFor(name), later)).toEqual([]);
    expect(JSON.stringify(later)).not.toContain(PASSWORD);
  });

  test("covers no other line", () => {
    const fresh = printsOf([`+ pool in ${REGION}, and more`]);
    expect(uncovered(approvedFor("a script's lines"), fresh)).toMatchObject([{ why: "other-value" }]);
  });

  test("is used up by an apply at the address that now shows the region", () => {
    const name = "a region in an address";
    const journal = journalOf([{ address: CASES[name].address, action: "create" }]);
    expect(uncovered(approvedFor(name), printsOf(CASES[name]), journal)).toHaveLength(1);
  });

  test("a plain value is stored once", () => {
    expect(printsOf(CASES["a region in a value"])[0].formerly).toBeUndefined();
  });
});
