import { expect, test } from "vitest";
import { diffObject } from "../../../src/engines/helm/object-diff.ts";
import { comparableFields } from "../../../src/kube/changes.ts";
import { toObjectRef } from "../../../src/kube/object.ts";
import { createSecrets } from "../../../src/system/secrets.ts";

test.each([
  [0, false],
  [null, true],
  [undefined, true],
])("a Job with the TTL %s that is gone is drift: %s", (ttlSecondsAfterFinished, isDrift) => {
  const secrets = createSecrets();
  const object = { apiVersion: "batch/v1", kind: "Job", metadata: { name: "once" }, spec: { ttlSecondsAfterFinished } };
  const ref = toObjectRef(object);
  const desired = { object, ref, address: "Job/default/once", fields: comparableFields(ref, object, secrets) };
  const { drift, forcesUpgrade } = diffObject(desired, { object }, undefined, { secrets });
  expect([drift !== undefined, forcesUpgrade]).toEqual([isDrift, isDrift]);
});
