import { expect, test } from "vitest";
import { recipe } from "../support/recipe.ts";
import { POLICY, startReview } from "../support/review.ts";

const UNUSED = 'variable "unused" {\n  type    = string\n  default = ""\n}\n';
const pod = (privileged) =>
  `apiVersion: v1\nkind: Pod\nmetadata: { name: debug }\nspec:\n  containers:\n    - name: shell\n      image: busybox:1\n      securityContext: { privileged: ${privileged} }\n`;

test("tflint and trivy judge the pull request's own tree, and a summary is shown when a check passes", async () => {
  const cost =
    '#!/bin/sh\necho "@everyone: $(grep -o \'"create"\' "$SLIPWAY_PLAN_JSON" | wc -l) new" > "$SLIPWAY_SUMMARY"\n';
  const files = { [POLICY]: recipe("Lint and cost"), "ci/cost.sh": cost, ".tflint.hcl": "" };
  const world = await startReview(files, { tools: ["opentofu", "scanners"] });
  const opened = world.github.openPull({
    ...world.clusterFiles({ a: "1" }, { more: UNUSED }),
    "prod/debug.yaml": pod(true),
    "ci/cost.sh": "#!/bin/sh\nexit 1\n",
  });
  const { number } = opened;
  expect((await world.run(opened)).outputs.result).toBe("blocked");

  const comment = world.planComment(number);
  expect(world.gate(number)).toBe("failure");
  expect(comment).toMatch(/The check `security` failed/);
  expect(comment).toMatch(/securityContext\.privileged/);
  expect(comment).toMatch(/Warning.*lint[^]*variable "unused" is declared but not used/);
  expect(comment).toMatch(/cost.*passed[^]*```text\n@everyone: 1 new\n```/);
  // What a scanner reads is no input of the cluster.
  expect(comment).not.toContain("README.md");
});
