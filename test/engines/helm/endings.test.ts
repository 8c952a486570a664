import { expect, test } from "vitest";
import { noteEndings } from "../../../src/apply/change-endings.ts";
import { recoverHelmApply } from "../../../src/engines/helm/apply.ts";
import { clusterResult } from "../../../src/model/result.ts";
import { outcomeComment } from "../../../src/report/outcome.ts";
import { createSecrets } from "../../../src/system/secrets.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";

const CHANGES = [
  { address: "ConfigMap/shop/settings", action: "update" },
  { address: "Service/shop/web", action: "delete" },
];
const begun = (out, err) => ({
  "apply-expected.json": JSON.stringify({ version: 1, addresses: CHANGES.map(({ address }) => address) }),
  "apply.out": out,
  "apply.err": err,
});

test.each([
  ["failed", begun("", "Error: UPGRADE FAILED: timed out\n"), "unknown", "started, with an unknown result"],
  ["was killed", begun("", ""), "unknown", "started, with an unknown result"],
  ["never began", {}, "not-started", "never started"],
])("when Helm %s, no object is called applied or failed", async (_, files, outcome, words) => {
  const [scratch, secrets] = [await tempDir(), createSecrets({})];
  await writeFiles(scratch, files);
  const stage = { name: "shop", changes: CHANGES, attempts: [], diagnostics: [], unconverged: [] };
  noteEndings({ clusterRun: { secrets }, result: stage }, CHANGES, recoverHelmApply({ context: { scratch, secrets } }));

  expect(stage.changes).toEqual(CHANGES.map((change) => ({ ...change, done: false, outcome })));
  const text = outcomeComment({ results: [clusterResult("prod", "failed", { stages: [stage] })], prefix: "/" });
  for (const { address } of CHANGES) expect(text).toContain(`${address}  # ${words}`);
});
