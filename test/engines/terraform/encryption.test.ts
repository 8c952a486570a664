// The `encryption` block in HCL is in `apply.test.ts`. "State and Plan Encryption" in OpenTofu's docs gives these forms.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkout, openStage } from "./stage.ts";

const PASSPHRASE = "correct-horse-battery";
const MAIN = 'variable "passphrase" {}\nresource "terraform_data" "a" {}\n';
/** The cheapest key derivation that OpenTofu takes. */
const hcl = (passphrase) => `key_provider "pbkdf2" "k" {
    passphrase = ${passphrase}
    iterations = 200000
    hash_function = "sha256"
  }
  method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
  state { method = method.aes_gcm.m }
  plan { method = method.aes_gcm.m }`;
const json = (passphrase) => ({
  key_provider: { pbkdf2: { k: { passphrase, iterations: 200000, hash_function: "sha256" } } },
  method: { aes_gcm: { m: { keys: "${key_provider.pbkdf2.k}" } } },
  state: { method: "method.aes_gcm.m" },
  plan: { method: "method.aes_gcm.m" },
});

test.each([
  { from: "TF_ENCRYPTION in the job", env: { TF_ENCRYPTION: hcl("var.passphrase") } },
  { from: "TF_ENCRYPTION in the spec, as JSON", specEnv: { TF_ENCRYPTION: JSON.stringify(json("${var.passphrase}")) } },
  {
    from: "a block in JSON",
    files: { "infra/e.tf.json": JSON.stringify({ terraform: { encryption: json("${var.passphrase}") } }) },
  },
])("with $from, and a passphrase from `vars`, the plan is applied", async ({ env, specEnv = {}, files }) => {
  const root = await checkout({ "infra/main.tf": MAIN, ...files });
  const stage = await openStage(undefined, root, { env, vars: { passphrase: PASSPHRASE } });
  stage.attempt.env = specEnv;
  await stage.converge();
  expect(JSON.parse(readFileSync(join(root, "infra/terraform.tfstate"), "utf8"))).toHaveProperty("encrypted_data");
});

test.each([hcl(`"${PASSPHRASE}"`), JSON.stringify(json(PASSPHRASE))])(
  "%#: a passphrase in TF_ENCRYPTION itself is a secret, and the names around it are not",
  async (TF_ENCRYPTION) => {
    const stage = await openStage("tofu", await checkout({ "infra/main.tf": "" }), { env: { TF_ENCRYPTION } });
    await stage.engine.init(stage.attempt);
    expect(stage.secrets.redact(`pbkdf2 aes_gcm ${PASSPHRASE}`)).toBe("pbkdf2 aes_gcm ***");
  },
);
