import { expect, test } from "vitest";
import { INPUTS } from "../../src/action/inputs.ts";
import { withoutActionVariables } from "../../src/action/own-variables.ts";

// The runner sets `INPUT_` and the name in capitals for each input, declared or not, and `STATE_` and the name as saved:
// "Metadata syntax" and "Workflow commands" in GitHub's docs.
test("the action's inputs and state are left out, and the user's own variables are kept", () => {
  const inputs = [...INPUTS, "github_token", "hash_key", "app_private_key"];
  const own = [...inputs.map((name) => `INPUT_${name.toUpperCase()}`), "STATE_job"];
  const users = ["STATE_BUCKET", "STATE_JOB", "STATE_bucket", "INPUT_DIR", "INPUT_MODEL", "INPUT_ASSETS_DIR", "MODE"];
  const env = Object.fromEntries([...own, ...users].map((name) => [name, "x"]));
  expect(Object.keys(withoutActionVariables(env))).toEqual(users);
});
