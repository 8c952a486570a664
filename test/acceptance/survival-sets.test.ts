import { expect, onTestFinished, test } from "vitest";
import { startMoto } from "../support/moto.ts";
import { FLAKE } from "../support/steps.ts";
import { startScriptedCli } from "../support/scripted-world.ts";

// None of the small providers has a set.
test("a set whose items move once an unknown is known is still covered", { timeout: 900_000 }, async () => {
  const moto = await startMoto();
  onTestFinished(moto.stop);
  const { write, apply, steps, step, state } = await startScriptedCli("opentofu", { providers: "aws", env: moto.env });
  const more = `provider "aws" {
    skip_credentials_validation = true
    skip_metadata_api_check     = true
    skip_requesting_account_id  = true
  }
  resource "aws_iam_openid_connect_provider" "login" {
    url             = "https://login.example.com"
    thumbprint_list = ["${"0".repeat(40)}"]
    client_id_list  = ["mmm", terraform_data.first.output]
    depends_on      = [terraform_data.gate]
  }`;
  await write({ first: "aaa", gate: step("gate", "depends_on = [terraform_data.first]") }, { more });
  steps.next("gate", FLAKE);

  const { result, stderr, tries } = await apply();
  expect(result, stderr).toBe("applied");
  expect(tries("apply")).toHaveLength(2);
  expect(state().login.client_id_list).toEqual(["aaa", "mmm"]);
});
