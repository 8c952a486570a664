import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { readPlanJson } from "../../src/engines/terraform/plan-json.ts";
import { resultOfPlan } from "../../src/flows/cluster/plan-result.ts";
import { localPlanRecord, previewGate } from "../../src/flows/local/plan.ts";
import { findUncovered } from "../../src/gate/coverage/coverage.ts";
import { changesOf } from "../../src/model/plan.ts";
import { fingerprintPlan } from "../../src/plan/fingerprint.ts";
import { redactPlan } from "../../src/plan/redact.ts";
import { withRoles } from "../../src/plan/roles.ts";
import { planComment } from "../../src/report/plan-comment.ts";
import { buildView } from "../../src/report/view.ts";
import { createSecrets } from "../../src/system/secrets.ts";
import { bigPlan } from "../support/big-plan.ts";
import { atMost, race } from "./measure.ts";
import { peakKilobytes } from "./peak-kilobytes.js";

const [SMALL, LARGE] = [500, 5000];
const ROUNDS = 7;

/** Reads and fingerprints a plan, checks it against a stored copy of itself, and renders the comment. */
function review(text) {
  const secrets = createSecrets({});
  const planned = readPlanJson(text, { secrets, name: "plan.json" });
  const stages = [{ ...planned, changes: withRoles(planned.changes), name: "infra" }];
  const fresh = redactPlan({ cluster: "prod", stages, objections: [], warnings: [] }, secrets);
  const plan = fingerprintPlan(fresh, { stages: [] }, secrets);
  const approvedPlans = [{ source: "1", plan: JSON.parse(JSON.stringify(plan)), seq: 0 }];
  assert.deepEqual(
    findUncovered("infra", changesOf(plan), { approvedPlans, journal: [], isProtected: () => false }),
    [],
  );
  const record = localPlanRecord({ plan, view: buildView(fresh) }, "", 0);
  const gate = previewGate([{ result: resultOfPlan(plan, { protect: [] }), record }]);
  return planComment({ gate, prefix: "/", stage: "open" });
}

const textOf = (size) => JSON.stringify(bigPlan(size));
const self = fileURLToPath(import.meta.url);

if (process.argv[1] === self) {
  review(textOf(LARGE));
  console.log(peakKilobytes() / 1024);
}

export default async function manyChanges() {
  const [small, large] = [SMALL, LARGE].map(textOf);
  const comment = review(large);
  const [few, many] = await race(ROUNDS, [() => review(small), () => review(large)]);
  const peak = Number(execFileSync(process.execPath, [...process.execArgv, self], { encoding: "utf8" }));
  return [
    atMost("5,000 changes, against 500", many / few, 12, `${many.toFixed(0)} ms, ${few.toFixed(0)} ms`),
    atMost("Peak memory for 5,000 changes, in MB", Math.ceil(peak), 512),
    atMost("Their comment, in bytes", Buffer.byteLength(comment), 65_536),
  ];
}
