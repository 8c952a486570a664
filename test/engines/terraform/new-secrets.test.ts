import { expect, test } from "vitest";
import { stateAt } from "../../support/world.ts";
import { checkout, openStage, stateServer } from "./stage.ts";

const PASSWORD = `resource "random_password" "p" {
  length  = 20
  special = false
}`;
const printing = (then = "") => `${PASSWORD}
  resource "terraform_data" "user" {
    provisioner "local-exec" { command = "echo made \${nonsensitive(random_password.p.result)}.${then}" }
  }`;

test.each([
  { ending: "succeeds", then: "", ok: true },
  { ending: "fails", then: "; exit 1", ok: false },
])("a new password that a provisioner prints is hidden, when the apply $ending", async ({ then, ok }) => {
  const root = await checkout({ "infra/main.tf": printing(then) });
  const stage = await openStage("tofu", root);
  await stage.plan();
  const { outcome } = await stage.apply();
  expect(outcome.ok).toBe(ok);
  expect(stage.printed).toContainEqual(expect.stringMatching(/: made \*\*\*\.$/));
  expect(JSON.stringify([outcome, stage.printed])).not.toContain(stateAt(`${root}/infra/terraform.tfstate`).p.result);
});

test("where the state cannot be saved, what a provisioner printed is left out", async () => {
  const { store, backendConfig } = await stateServer();
  const root = await checkout({ "infra/main.tf": `terraform {\n backend "http" {}\n}\n${printing("; exit 1")}` });
  const stage = await openStage("tofu", root, { backendConfig });
  await stage.plan();
  store.refusesWrites = true;
  const { outcome } = await stage.apply();
  expect(stage.printed).toContainEqual(expect.stringContaining("output is not shown"));
  expect(JSON.stringify([outcome, stage.printed])).not.toContain(stateAt(`${root}/infra/errored.tfstate`).p.result);
});

test("a new password is known as soon as the apply ends, before any `ready` check can print it", async () => {
  const root = await checkout({ "infra/main.tf": PASSWORD });
  const stage = await openStage("tofu", root);
  await stage.converge();
  expect(stage.secrets.redact(stateAt(`${root}/infra/terraform.tfstate`).p.result)).toBe("***");
});
