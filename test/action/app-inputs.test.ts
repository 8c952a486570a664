import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { readActionInputs } from "../../src/action/inputs.ts";
import { createLogin } from "../../src/action/login.ts";
import { isIgnorableComment, PLAN_MARKER } from "../../src/event/prefilter.ts";
import { isWithoutSecrets } from "../../src/event/without-secrets.ts";
import { createSecrets } from "../../src/system/secrets.ts";

const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const pem = (key, type, more = {}) => key.export({ type, format: "pem", ...more });
const [pkcs1, pkcs8] = [pem(privateKey, "pkcs1"), pem(privateKey, "pkcs8")];
const locked = { cipher: "aes-128-cbc", passphrase: "secret" };

const read = (id, key, withoutSecrets = false, token = "ghs_job") =>
  readActionInputs(
    (name) => ({ "github-token": token, "app-id": id, "app-private-key": key })[name],
    {},
    withoutSecrets,
  );

test.each([
  ["PKCS#1", pkcs1],
  ["PKCS#8", pkcs8],
  ["CRLF", pkcs1.replaceAll("\n", "\r\n")],
  ["escaped line breaks", pkcs1.replaceAll("\n", "\\n")],
  ["escaped CRLF, in quotes", JSON.stringify(pkcs8.replaceAll("\n", "\r\n"))],
  ["spaces for line breaks", pkcs1.replaceAll("\n", " ")],
  ["indented lines", pkcs1.replace(/^/gm, "  ")],
  ["base64", btoa(pkcs1)],
])("a key is read from %s", (_, key) => {
  expect(read("123", key).app).toMatchObject({ id: "123", key: { pem: pkcs8 } });
});

test.each([
  ["app-private-key is empty, although app-id is set", "123", undefined],
  ["app-id is empty, although app-private-key is set", undefined, pkcs1],
  ["app-id is not a GitHub App's ID", "acme-slipway", pkcs1],
  ["app-id is not a GitHub App's ID", pkcs1, "123456"],
  ["is not a private key", "123", "0123456789abcdef0123456789abcdef01234567"],
  ["is not a private key", "123", "keys/slipway.pem"],
  ["is only the beginning of a key", "123", pkcs1.slice(0, 500)],
  ["is a damaged key", "123", pkcs1.split("\n").toSpliced(3, 2).join("\n")],
  ["is a public key", "123", pem(publicKey, "spki")],
  ["is encrypted", "123", pem(privateKey, "pkcs1", locked)],
  ["is encrypted", "123", pem(privateKey, "pkcs8", locked)],
  ["is an SSH key", "123", pkcs8.replaceAll("PRIVATE", "OPENSSH PRIVATE")],
  ["is not an RSA key", "123", pem(generateKeyPairSync("ed25519").privateKey, "pkcs8")],
])("refused, with no value quoted: %s", (words, id, key) => {
  expect(() => read(id, key)).toThrow(words);
  expect(() => read(id, key)).not.toThrow(/[\w+/]{30}/);
});

test("an App needs no github-token, and a run that GitHub gives no secrets needs no key", () => {
  expect(read("Iv1.0123abcd", pkcs1, false, "").app.id).toBe("Iv1.0123abcd");
  expect(read("123", undefined, true)).toMatchObject({ app: undefined, token: "ghs_job" });
});

const pull = (head, login = "alice") => ({
  pull_request: { user: { login }, head: { repo: { full_name: head } }, base: { repo: { full_name: "acme/infra" } } },
});
test.each([
  ["pull_request", pull("acme/infra"), "alice", false],
  ["pull_request", pull("eve/infra"), "eve", true],
  ["pull_request_review", pull("eve/infra"), "bob", true],
  ["pull_request_target", pull("eve/infra"), "eve", false],
  ["pull_request", pull("acme/infra", "dependabot[bot]"), "dependabot[bot]", true],
  ["pull_request", pull("acme/infra", "dependabot[bot]"), "alice", false],
  ["push", {}, "alice", false],
])("whether %s (%#) goes without secrets", (name, payload, actor, expected) => {
  expect(isWithoutSecrets({ name, payload }, actor)).toBe(expected);
});

test("the key is withheld and hidden in every format, whichever was given", () => {
  const login = createLogin({ apiUrl: "http://127.0.0.1" }, read("123", pkcs1.replaceAll("\n", "\\n")), {}, {});
  const secrets = createSecrets();
  login.hideIn(secrets);
  for (const copy of [pkcs1, pkcs8, "ghs_job"]) expect(login.withheld.some((part) => copy.includes(part))).toBe(true);
  for (const copy of [pkcs1, pkcs8]) expect(secrets.redact(copy)).not.toMatch(/[\w+/]{64}/);
});

test.each([
  ["Bot", true],
  ["User", false],
])("an edit of the plan comment by a %s is ignorable: %s", (type, ignorable) => {
  const event = { action: "edited", comment: { body: PLAN_MARKER, user: { type: "Bot" } }, sender: { type } };
  expect(isIgnorableComment("issue_comment", event)).toBe(ignorable);
});
