// The runner's side of its protocol with a step: variables, inputs, command files and masking.
import type { GitHub, GitHubEvent } from "./github/index.ts";

export interface Manifest {
  inputs?: Record<string, { default?: unknown }>;
  runs: { main: string; post?: string; "post-if"?: string };
}

export function githubVariables(github: GitHub, event: GitHubEvent, run: { run: number; attempt: number }) {
  const pull = event.name === "pull_request_review" ? undefined : event.payload.pull_request;
  const repository = `${github.owner}/${github.repo}`;
  return {
    CI: "true",
    GITHUB_ACTIONS: "true",
    GITHUB_ACTOR: event.actor,
    GITHUB_TRIGGERING_ACTOR: event.actor,
    GITHUB_API_URL: github.apiUrl,
    GITHUB_GRAPHQL_URL: `${github.serverUrl}/api/graphql`,
    GITHUB_SERVER_URL: github.serverUrl,
    GITHUB_REPOSITORY: repository,
    GITHUB_REPOSITORY_OWNER: github.owner,
    GITHUB_EVENT_NAME: event.name,
    GITHUB_SHA: event.sha,
    GITHUB_REF: event.ref,
    GITHUB_REF_NAME: event.ref.replace(/^refs\/\w+\//, ""),
    GITHUB_BASE_REF: pull?.base.ref ?? "",
    GITHUB_HEAD_REF: pull?.head.ref ?? "",
    GITHUB_WORKFLOW: "Slipway",
    GITHUB_WORKFLOW_REF: `${repository}/.github/workflows/slipway.yml@${event.ref}`,
    GITHUB_JOB: "slipway",
    GITHUB_RUN_ID: String(run.run),
    GITHUB_RUN_NUMBER: "1",
    GITHUB_RUN_ATTEMPT: String(run.attempt),
  };
}

/** `contexts` holds the value of each `${{ … }}` that a default may use. */
export function inputVariables(manifest: Manifest, given: Record<string, string>, contexts: Record<string, string>) {
  const declared = manifest.inputs ?? {};
  const unknown = Object.keys(given).find((name) => !(name in declared));
  if (unknown) throw new Error(`action.yml has no input "${unknown}".`);
  const evaluate = (text: string) =>
    text.replace(/\$\{\{\s*(.*?)\s*\}\}/g, (_, expression) => {
      if (!(expression in contexts)) throw new Error(`The test runner cannot evaluate "${expression}".`);
      return contexts[expression];
    });
  return Object.fromEntries(
    Object.entries(declared).map(([name, input]) => [
      `INPUT_${name.replaceAll(" ", "_").toUpperCase()}`,
      given[name] ?? evaluate(String(input.default ?? "")),
    ]),
  );
}

/** Whether the runner starts the post step, in a job with these variables. */
export function runsPostStep({ runs }: Manifest, env: Record<string, string | undefined>): boolean {
  const condition = runs["post-if"];
  if (condition === undefined) return true;
  const [, name, value] = /^always\(\) && env\.(\w+) != '(\w+)'$/.exec(condition) ?? [];
  if (!name) throw new Error(`The test runner cannot evaluate "${condition}".`);
  return env[name] !== value;
}

/** GITHUB_OUTPUT, GITHUB_ENV and GITHUB_STATE hold `name=value` lines and `name<<END` blocks. The last of a name wins. */
export function parseCommandFile(text: string): Record<string, string> {
  const entries = text.matchAll(/^([^=\n]+?)(?:<<(.+)\n(?:([^]*?)\n)??\2$|=(.*))/gm);
  return Object.fromEntries([...entries].map(([, name, , block, line]) => [name, block ?? line ?? ""]));
}

/** The log as people see it. A mask hides only what is printed after it. */
export function maskedLog(output: string, secrets: string[]): string {
  const masks = [...secrets];
  const shown: string[] = [];
  for (const line of output.split("\n")) {
    const added = /^::add-mask::(.*)/.exec(line)?.[1];
    if (added === undefined) shown.push(masks.reduce((text, mask) => text.replaceAll(mask, "***"), line));
    else
      masks.push(
        ...added
          .split(/%0D|%0A/)
          .map((part) => part.replaceAll("%25", "%").trim())
          .filter(Boolean),
      );
  }
  return shown.join("\n");
}
