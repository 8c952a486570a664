import { expect, test } from "vitest";
import { ApplyProgressTracker } from "../../src/engines/terraform/apply-progress.ts";
import { classify } from "../../src/retry/classify.ts";
import { retryIfJustCreated } from "../../src/retry/just-created.ts";

const created = ["/subscriptions/1/resourceGroups/rg-prod", "arn:aws:iam::1:role/deployer", "12"];

test.each([
  ["creating Disk: ResourceGroupNotFound: Resource group 'rg-prod' could not be found.", "transient"],
  ["AccessDenied: arn:aws:sts::1:assumed-role/deployer/x is not authorized to perform s3:GetObject", "transient"],
  ["creating Disk: ResourceGroupNotFound: Resource group 'rg-prod2' could not be found.", "permanent"],
  ["creating VM: template 12 does not exist", "permanent"],
  ["creating Disk in rg-prod: the size is odd", "permanent"],
  ["Unsupported attribute: deployer does not have an attribute named a", "permanent"],
  ["Failed to save state: rg-prod not found", "needs-person"],
])("%s is %s", (summary, expected) => {
  expect(classify(retryIfJustCreated({ summary }, created), { on: [], never: [] })).toBe(expected);
});

test("only a finished creation counts", () => {
  const progress = new ApplyProgressTracker([{ key: "a.b", address: "a.b", steps: ["delete", "create"] }]);
  for (const [action, id_value] of [
    ["delete", "old"],
    ["create", "new"],
  ]) {
    for (const type of ["apply_start", "apply_complete"])
      progress.handleEvent({ type, hook: { resource: { addr: "a.b" }, action, id_value } });
  }
  expect(progress.createdIds).toEqual(["new"]);
});
