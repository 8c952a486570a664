import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readPlanJson } from "../../src/engines/terraform/plan-json.ts";
import { planDataSchema } from "../../src/model/plan.ts";
import { Problem } from "../../src/model/problem.ts";
import { fingerprintPlan } from "../../src/plan/fingerprint.ts";
import { redactPlan } from "../../src/plan/redact.ts";
import { buildView } from "../../src/report/view.ts";
import { createSecrets } from "../../src/system/secrets.ts";
import { corpusDir } from "../support/corpus.ts";

function planDataFrom(text) {
  const secrets = createSecrets({ hashKey: "key" });
  const stages = [{ ...readPlanJson(text, { secrets, name: "plan" }), name: "infra" }];
  const fresh = redactPlan({ cluster: "prod", stages, objections: [], warnings: [] }, secrets);
  return JSON.parse(JSON.stringify({ plan: fingerprintPlan(fresh, { stages: [] }, secrets), view: buildView(fresh) }));
}

test.skipIf(!corpusDir())("no real plan is taken for a damaged result", () => {
  const dir = join(corpusDir(), "plans");
  let checked = 0;
  for (const file of readdirSync(dir, { recursive: true }).filter((name) => name.endsWith(".json"))) {
    try {
      expect(planDataSchema.safeParse(planDataFrom(readFileSync(join(dir, file), "utf8"))).error, file).toBeUndefined();
      checked++;
    } catch (error) {
      // Some files there are no plans.
      if (!(error instanceof Problem)) throw error;
    }
  }
  expect(checked).toBeGreaterThan(10);
});
