import { isWithoutSecrets } from "../event/without-secrets.ts";
import { runner, type WorkflowJob } from "../github/runner.ts";
import { readActionInputs, type ActionInputs } from "./inputs.ts";

export function readJobInputs({ event }: WorkflowJob): ActionInputs {
  return readActionInputs(runner.input, process.env, isWithoutSecrets(event, process.env.GITHUB_ACTOR));
}
