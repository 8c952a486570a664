import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runAction } from "./action.ts";
import { startGitHub } from "./github/index.ts";
import { tempDir } from "./temp.ts";
import { root } from "./terraform-root.ts";

export { root };

/** The engine's own record of what exists: each resource's attributes, by name. */
export function stateAt(path) {
  if (!existsSync(path)) return {};
  const { resources = [] } = JSON.parse(readFileSync(path, "utf8") || "{}");
  const all = resources.flatMap(({ name, instances }) => instances.map((instance) => [name, instance.attributes]));
  return Object.fromEntries(all);
}

/** A folder for what must outlive a run: states, and the marks that test scripts leave. */
export async function startStateDir() {
  const dir = await tempDir();
  const stateFile = (cluster = "prod") => join(dir, `${cluster}.tfstate`);
  return {
    dir,
    stateFile,
    state: (cluster) => stateAt(stateFile(cluster)),
    /** Each resource's `input`, by name. */
    inputs: (cluster) =>
      Object.fromEntries(Object.entries(stateAt(stateFile(cluster))).map(([name, { input }]) => [name, input?.value])),
    /** `CLUSTER/cluster.slipway.yaml` and `CLUSTER/main.tf`. `spec`, `stage` and `terraform` add keys at their levels. */
    clusterFiles(resources, { name = "prod", spec = {}, stage = {}, terraform = {}, more = "" } = {}) {
      const stages = [
        { name: "infra", terraform: { backendConfig: { path: stateFile(name) }, ...terraform }, ...stage },
      ];
      const text = JSON.stringify({ name, retry: { backoff: "10ms" }, stages, ...spec }, null, 2);
      return { [`${name}/cluster.slipway.yaml`]: text, [`${name}/main.tf`]: root(resources, more) };
    },
  };
}

/** A repository on the stand-in for GitHub, with the built action to run on its events. */
export async function startWorld({ files = {}, inputs = {}, env = {}, tools, ...options } = {}) {
  const github = await startGitHub({ files: { "README.md": "# Infra\n", ...files }, ...options });
  const run = (event, own = {}) =>
    runAction(github, event, { tools, ...own, inputs: { ...inputs, ...own.inputs }, env: { ...env, ...own.env } });
  const expectOk = (ran) => {
    if (ran.code !== 0) throw new Error(`The run failed:\n${ran.log}`);
    return ran;
  };
  const world = {
    ...(await startStateDir()),
    github,
    run,
    /** Comments a minute later, so that no plan has only just grown, and runs the action for it. */
    async say(number, by, body) {
      github.advance(60);
      const event = github.comment(number, by, body);
      return { ...(await run(event)), id: event.id };
    },
    /** Opens a pull request as alice, and has it planned. */
    async open(changes, pull) {
      const event = github.openPull(changes, pull);
      expectOk(await run(event));
      return event.number;
    },
    async approved(changes, pull) {
      const number = await world.open(changes, pull);
      expectOk(await world.say(number, "bob", "/approve"));
      return number;
    },
    /** Plans, approves and merges. Gives the push, whose run also takes in the approval, which saves a run. */
    async merged(changes, command = "/approve") {
      const number = await world.open(changes);
      github.advance(60);
      github.comment(number, "bob", command);
      return github.merge(number);
    },
    /** From pull request to converged cluster. */
    async ship(changes, command?) {
      const push = await world.merged(changes, command);
      return { number: push.number, ...expectOk(await run(push)) };
    },
    planComment: (number) => github.botComments(number).find((body) => body.includes("<!-- slipway:plan -->")),
    lastComment: (number) => github.botComments(number).at(-1),
    record: (cluster = "prod") => JSON.parse(github.file(`clusters/${cluster}.json`, "slipway/ledger")),
  };
  return world;
}
