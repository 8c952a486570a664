import { SAVED_STATE } from "../github/runner.ts";
import { INPUTS } from "./inputs.ts";

/** The runner also passes inputs that are not declared, so a secret under a misspelt name arrives too. */
const MISSPELT_SECRETS = ["github_token", "hash_key", "notify_url", "app_id", "app_private_key"];

/** The job's environment less this action's inputs and saved state. The user's `INPUT_DIR` or `STATE_BUCKET` stays. */
export function withoutActionVariables(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const own = new Set([
    ...[...INPUTS, ...MISSPELT_SECRETS].map((name) => `INPUT_${name.toUpperCase()}`),
    ...SAVED_STATE.map((name) => `STATE_${name}`),
  ]);
  return Object.fromEntries(Object.entries(env).filter(([name]) => !own.has(name)));
}
