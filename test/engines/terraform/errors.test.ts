import { describe, expect, test } from "vitest";
import { diagnosticSchema } from "../../../src/model/diagnostic.ts";
import { redactDiagnostics } from "../../../src/plan/redact.ts";
import { diagnosticLines } from "../../../src/report/finding.ts";
import { failedAttempt } from "../../../src/retry/attempts.ts";
import { BINARIES, checkout, openStage, stateServer } from "./stage.ts";

const POLICY = { on: [], never: [] };

describe.each(BINARIES)("%s", (binary) => {
  test("an error keeps its source line and values, less secrets", async () => {
    const root = await checkout({
      "infra/main.tf": `variable "pw" { sensitive = true }
        locals {
          env   = "qa"
          copy  = nonsensitive(var.pw)
          later = "found-out-later"
          long  = join("", [for n in range(500) : "ab"])
          sizes = { prod = 1 }
        }
        output "a" { value = local.sizes["\${local.env}\${local.copy}\${local.later}\${local.long}"] } # connection refused`,
    });
    const stage = await openStage(binary, root, { vars: { pw: "correct-horse" } });
    const { diagnostics } = await stage.tryPlan();
    stage.secrets.add("found-out-later");
    const stored = redactDiagnostics(diagnostics, stage.secrets).map((one) => diagnosticSchema.parse(one));
    const text = stored.flatMap(diagnosticLines).join("\n");
    expect(text).toMatch(/Invalid index\n {2}at infra\/main.tf:9\n +9: output "a" \{ value = local.sizes\[/);
    expect(text).toContain('local.env is "qa"');
    expect(text).toContain('local.copy is "***"');
    expect(text).not.toMatch(/correct-horse|found-out-later|abab/);
    // The words of the source are no evidence of what went wrong.
    expect(failedAttempt({ step: "plan", timeoutMs: 1 }, diagnostics, POLICY).outcome).toBe("permanent");
  });

  test("an error of init keeps its source line, and one in a var file does not", async () => {
    const broken = await openStage(binary, await checkout({ "infra/main.tf": `module "m" { source = 1 + }` }));
    expect((await broken.tryPlan()).diagnostics[0].source).toContain('1: module "m" { source = 1 + }');

    const files = { "infra/main.tf": `variable "pw" {}`, "decrypted.tfvars": `pw = "correct-horse" oops` };
    const stage = await openStage(binary, await checkout(files), { varFiles: ["decrypted.tfvars"] });
    const result = await stage.tryPlan();
    expect(result.ok).toBe(false);
    expect(JSON.stringify(result)).not.toContain("correct-horse");
  });

  test("a held state lock is a whole sentence that names the lock", async () => {
    const { store, backendConfig } = await stateServer();
    const root = await checkout({
      "infra/main.tf": `terraform {\n backend "http" {}\n}\nresource "terraform_data" "a" {}`,
    });
    const stage = await openStage(binary, root, { backendConfig });
    await stage.plan();
    const held = { ID: "4f1c", Who: "carol@laptop", Operation: "OperationTypeApply", Created: "2026-01-02T03:04:05Z" };
    store.lock = JSON.stringify(held);
    stage.attempt.timeoutMs = 0;
    const outcomes = [(await stage.apply()).outcome, await stage.engine.untaint("terraform_data.a", stage.attempt)];
    for (const { diagnostics } of outcomes) {
      expect(failedAttempt({ step: "apply", timeoutMs: 1 }, diagnostics, POLICY)).toMatchObject({
        outcome: "transient",
        cause:
          "Error acquiring the state lock: The state is locked by carol@laptop, for an apply, since 2026-01-02 03:04:05 UTC (lock ID 4f1c).",
      });
      expect(diagnostics[0].fix).toContain("/unlock");
      expect(diagnostics[0].detail).not.toContain("-lock=false");
    }
  });
});
