import { readFileSync } from "node:fs";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { classify, findKind } from "../../src/retry/classify.ts";
import { anyOf } from "../../src/retry/define-kinds.ts";
import { ERROR_KINDS } from "../../src/retry/error-kinds.ts";

const examples = load(readFileSync(new URL("kinds.yaml", import.meta.url), "utf8"));
const retried = ERROR_KINDS.filter((kind) => ["transient", "timeout"].includes(kind.class)).map(({ name }) => name);
const plain = { on: [], never: [] };

test("each kind that is retried has examples", () => expect(Object.keys(examples)).toEqual(retried));

test.each(retried)("%s", (name) => {
  for (const summary of examples[name]) expect(findKind({ summary })?.name, summary).toBe(name);
});

test.each([
  "409 Conflict: a bucket with this name exists",
  "StatusCode: 409, BucketNotEmpty: The bucket you tried to delete is not empty",
  "InvalidSubnet.Conflict: The CIDR '10.0.0.0/24' conflicts with another subnet",
  "IPv6 is not supported at this time",
  "No such flavor. Choose another one and try again.",
  "Resource precondition failed: the cluster is not ready",
  "Quota exceeded for cores: Requested 8, but already used 20 of 20 cores (HTTP 429)",
  "Error retrieving route: Route not found",
  "The image ami-0a1b2c3d does not exist",
  "timeout must be at most 600, got 5000",
  "ssh: handshake failed: ssh: unable to authenticate, attempted methods [none publickey]",
  "Error reading file values.yaml: not found",
  "creating Instance: the machine type n9-huge does not exist",
  'Provider produced inconsistent result after apply: .name: was cty.StringVal("A"), but now cty.StringVal("a")',
  "x509: certificate has expired or is not yet valid: current time 2024-02-01T00:00:00Z is after 2024-01-01T00:00:00Z",
])("is permanent, though it looks like one of them: %s", (summary) => {
  expect(classify({ summary }, plain)).toBe("permanent");
});

test("a data source that finds nothing has a typo, and a resource has met a race", () => {
  const summary = "reading Queue (jobs): QueueNotFound";
  expect(classify({ summary, address: "aws_sqs_queue.a" }, plain)).toBe("transient");
  expect(classify({ summary, address: "module.m.data.aws_sqs_queue.a" }, plain)).toBe("permanent");
});

test("every repetition is bounded, and a literal plus or star is kept", () => {
  expect(anyOf([/a+\+[+*\]]b*/, /c/]).source).toBe(String.raw`a{1,300}\+[+*\]]b{0,300}|c`);
  for (const { pattern, unless } of ERROR_KINDS) expect(`${pattern}${unless}`).not.toMatch(/\{\d+,\}/);
});
