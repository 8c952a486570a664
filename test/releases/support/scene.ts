// What a story runs on, when it is recorded and when it is continued. Whatever differs between machines reaches the
// engine through the environment, so none of it is in git, in the ledger or in a state.
import { join } from "node:path";
import { startAction } from "../../support/action.ts";
import { runCli } from "../../support/cli.ts";
import { scriptedSteps } from "../../support/steps.ts";
import { tempDir } from "../../support/temp.ts";
import { startWorld } from "../../support/world.ts";
import { startBackend } from "./backend.ts";

export const LEDGER = "slipway/ledger";

/** Made up for these stories. The ledger holds HMACs of the value under the key. */
export const HASH_KEY = "hash-key-of-the-release-tests";
export const SENSITIVE_VALUE = "sensitive-value-of-the-release-tests";

/** The shell command that runs a scripted step. */
export const stepCommand = (name: string) => `NAME=${name}; . $STEP_SCRIPT`;

async function startMachine(states, more) {
  const [backend, dir] = await Promise.all([startBackend(states), tempDir()]);
  const env = { ...backend.env, STEP_SCRIPT: join(dir, "steps", "step.sh"), TF_VAR_login: SENSITIVE_VALUE, ...more };
  return { backend, steps: scriptedSteps(dir), env };
}

/** A repository on the GitHub stand-in, with the action. */
export async function startActionScene({ files = {}, inputs = {}, states = {}, env: more = {} } = {}) {
  const { backend, steps, env } = await startMachine(states, more);
  const { github, run, say, open, approved, ship, record } = await startWorld({ files, inputs, env });
  return {
    ...{ github, run, say, open, approved, ship, record, backend, steps, env, inputs },
    start: (event) => startAction(github, event, { inputs, env }),
    thread: (number: number) => JSON.parse(github.file(`threads/0/${number}.json`, LEDGER)),
  };
}

/** The repository in `dir`, with the CLI. */
export async function startCliScene(dir: string, { states = {}, env: more = {}, tools = undefined } = {}) {
  const { backend, steps, env } = await startMachine(states, more);
  return { dir, backend, steps, cli: (...args: string[]) => runCli(dir, args, { env, tools }) };
}
