import { expect, test } from "vitest";
import { isPlainSetting, listCredentials } from "../../src/model/credential-variables.ts";

const LONG = "q8Zr4LmW2xT7vB1nK5cY";

test.each([
  "CLOUD_TOKEN",
  "AWS_SECRET_ACCESS_KEY",
  "AWS_ACCESS_KEY_ID",
  "ARM_CLIENT_SECRET",
  "PGPASSWORD",
  "MYSQL_PWD",
  "DB_PASS",
  "TF_VAR_dbPassword",
  "TF_TOKEN_app_terraform_io",
  "CLOUDFLARE_API_KEY",
  "GH_PAT",
  "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
])("%s is a credential", (name) => {
  expect(listCredentials({ [name]: "hunter22" })).toEqual(["hunter22"]);
});

test.each([
  ["SOPS_AGE_KEY", LONG, [LONG]],
  ["AWS_SECRET_ACCESS_KEY", `/${LONG}/${LONG}`, [`/${LONG}/${LONG}`]],
  ["HTTPS_PROXY", "http://me:p%40ss@proxy:3128", ["p%40ss", "p@ss"]],
  ["CLOUD_LOGIN", '{"clientId":"me","clientSecret":"hunter22"}', ["hunter22"]],
  ["CACHE_KEY", "prod", []],
  ["PWD", "/srv/infra", []],
  ["OLDPWD", "/srv/infra", []],
  ["SSH_AUTH_SOCK", "/srv/agent-of-some-length", []],
  ["GOOGLE_APPLICATION_CREDENTIALS", "/srv/keys/login.json", []],
  ["AWS_WEB_IDENTITY_TOKEN_FILE", "/srv/token", []],
  ["KUBECONFIG", "/srv/clusters/prod/kubeconfig", []],
  ["TF_VAR_ssh_public_key", `ssh-ed25519 ${LONG}`, []],
  ["TF_VAR_secret_name", "database", []],
  ["AWS_REGION", "eu-west-1", []],
])("%s=%s has the secrets %j", (name, value, secrets) => {
  expect(listCredentials({ [name]: value })).toEqual(secrets);
});

test.each([
  ["AWS_REGION", "eu-west-1", true],
  ["AWS_ACCOUNT_ID", "111122223333", true],
  ["TF_VAR_account_name", "Acme production", true],
  ["ARM_SUBSCRIPTION_ID", "0b1f6471-1bf0-4dda-aec3-cb9272f09590", true],
  ["AWS_ROLE_ARN", "arn:aws:iam::111122223333:role/slipway", true],
  ["TF_CLI_ARGS_plan", "-destroy", true],
  ["TF_CLI_ARGS_plan", "-var pin=4829", false],
  ["ACCOUNT", LONG, false],
  ["PROJECT_ID", "9f86d081884c7d659a2feaa0c55ad015", false],
  ["SERVICE_ACCOUNT", '{"private_key":"x"}', false],
  ["SECRET_PROJECT", "apollo", false],
  ["ACCOUNT_KEY", "short", false],
  ["ANYTHING_ELSE", "plain", false],
])("of what setup exports, %s=%s is shown: %s", (name, value, shown) => {
  expect(isPlainSetting(name, value)).toBe(shown);
});
