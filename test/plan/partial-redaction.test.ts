import { describe, expect, test } from "vitest";
import { findUncovered } from "../../src/gate/coverage/coverage.ts";
import { changeSchema } from "../../src/model/change.ts";
import { fingerprint } from "../../src/plan/fingerprint.ts";
import { redactAsApproved } from "../../src/plan/redact-as-approved.ts";
import { redactChange } from "../../src/plan/redact.ts";
import { diffLines } from "../../src/report/diff.ts";
import { createSecrets } from "../../src/system/secrets.ts";
import { approvedPlanOf, changeFrom, LATER, stageOf } from "../support/changes.ts";

/** One process: it plans `input` to become `after`, and knows these secrets. */
function planOf([after, ...known], hashKey?, before: unknown = "old") {
  const secrets = createSecrets({ hashKey });
  for (const secret of known) secrets.add(secret);
  const type = after.output ? "script" : "thing";
  const fresh = changeFrom({
    type,
    before: after.output ? {} : { input: before },
    after: after.output ? after : { input: after },
  });
  const redacted = redactChange(fresh, secrets);
  const stored = JSON.stringify(fingerprint([redacted], [], secrets));
  return { secrets, fresh, stored, shown: diffLines(redacted.attributes).join("\n") };
}

function isCovered(planned, { secrets, fresh }) {
  const approved = changeSchema.array().parse(JSON.parse(planned.stored));
  const prints = fingerprint(redactAsApproved([fresh], approved, secrets), [], secrets);
  const context = { approvedPlans: [approvedPlanOf([stageOf(approved)])], journal: [], isProtected: () => false };
  return findUncovered("infra", prints, context).length === 0;
}

const [A, B, C] = ["hunter22", "a-longer-password", "s3cr3t-user"];
const lines = (...output) => ({ output });

describe.each([undefined, "a key"])("with the hash key %s", (hashKey) => {
  const covers = (approved, fresh) => isCovered(planOf(approved, hashKey), planOf(fresh, hashKey));

  test.each([
    ["the same text", [`db://${A}/v1`, A], [`db://${A}/v1`, A]],
    ["a secret that the apply has not met yet", [`db://${A}/v1`, A], [`db://${A}/v1`]],
    ["a secret that only the apply knows", [`db://${A}/v1`], [`db://${A}/v1`, A]],
    ["another secret on each side", [`${C}:${A}/v1`, A], [`${C}:${A}/v1`, C]],
    ["JSON in another format", [`{"a":"${A}","b":1}`, A], [`{ "b": 1, "a": "${A}" }`, A]],
    ["a key that the apply has not met yet", [{ [`u-${A}`]: LATER }, A], [{ [`u-${A}`]: 1 }]],
    ["a key that only the apply knows", [{ [`u-${A}`]: 1 }], [{ [`u-${A}`]: 1 }, A]],
    ["a line that the apply has not met yet", [lines(`+ ${A} small`), A], [lines(`+ ${A} small`)]],
  ])("covered: %s", (_, approved, fresh) => expect(covers(approved, fresh)).toBe(true));

  test.each([
    ["other text beside the secret", [`db://${A}/v1`, A], [`db://${A}/v2`, A]],
    ["the same, where the apply has not met the secret", [`db://${A}/v1`, A], [`db://${A}/v2`]],
    ["the same, where only the apply knows it", [`db://${A}/v1`], [`db://${A}/v2`, A]],
    ["more text in the secret's place", [`db://${A}/v1`, A], [`db://${A}.evil/v1`]],
    ["plain text in place of a whole secret", [A, A], ["registry/app:v2"]],
    ["a secret in place of asterisks", ["db://***/v1"], [`db://${A}/v1`, A]],
    ["another field of JSON text", [`{"a":"${A}","b":1}`, A], [`{"a":"${A}","b":2}`, A]],
    ["another value under a secret key", [{ [A]: 1 }, A], [{ [A]: 2 }, A]],
    ["another value beside a secret key", [{ [A]: 1, size: 1 }, A], [{ [A]: 1, size: 2 }, A]],
    ["one more secret key", [{ [A]: 1 }, A], [{ [A]: 1, [B]: 1 }, A, B]],
    ["other text in a script's line", [lines(`+ ${A} small`), A], [lines(`+ ${A} large`), A]],
  ])("blocked: %s", (_, approved, fresh) => expect(covers(approved, fresh)).toBe(false));

  test.each([
    ["a value", [`db://${A}/v1`, A], [`db://${B}/v1`, B]],
    ["a value with a secret that the apply has not met", [`${A}@${C}/v1`, A, C], [`${B}@${C}/v1`, B]],
    ["a key", [{ [`u-${A}`]: 1 }, A], [{ [`u-${B}`]: 1 }, B]],
    ["a script's line", [lines(`+ ${A} small`), A], [lines(`+ ${B} small`), B]],
  ])("a secret that changes in %s is blocked only with a key", (_, approved, fresh) => {
    expect(covers(approved, fresh)).toBe(!hashKey);
  });

  test("a change of the secret alone needs an approval of its own", () => {
    const approved = planOf([{ url: `db://${A}`, size: 2 }, A], hashKey, { url: `db://${A}`, size: 1 });
    const fresh = planOf([{ url: `db://${B}`, size: 2 }, A, B], hashKey, { url: `db://${A}`, size: 1 });
    expect(isCovered(approved, fresh)).toBe(false);
    expect(fresh.shown).toContain("input.url = (only its sensitive parts can differ)");
  });

  test("an old secret that nothing knows any more is hidden with the one that replaces it", () => {
    const rotation = () => planOf([[`db://${B}/v1`, "plain"], B], hashKey, [`db://${A}/v1`, "other"]);
    expect(rotation().shown).toContain('["db://***/v1", "other"]');
    expect(isCovered(rotation(), rotation())).toBe(true);
  });

  test("the text around a secret is shown", () => {
    const after = { url: `db://${A}/v2`, json: `{"a":"${A}","b":2}`, yaml: `a: ${A}\nb: 2\n`, [`u-${A}`]: 3, whole: A };
    const { shown, stored } = planOf([after, A], hashKey);
    for (const text of ['"db://***/v2"', 'a = "***"', "b = 2", "a: ***", "b: 2", '"u-***', "whole = (sensitive)"])
      expect(shown).toContain(text);
    expect(shown + stored).not.toContain(A);
  });
});

test("with no hash key, what is stored does not depend on which secret it is", () => {
  const storedWith = (pin) =>
    planOf([{ a: `pin=${pin}`, [pin]: pin, json: `["${pin}"]`, b: btoa(`x:${pin}:y`) }, pin]).stored;
  expect(storedWith("x82913")).toBe(storedWith("zY!170"));
});
