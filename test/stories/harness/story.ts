import { mightContainCommand } from "../../../src/event/parse.ts";
import { reconcile } from "../../../src/flows/reconcile.ts";
import { route } from "../../../src/flows/route.ts";
import { summariseRun, type RunReport } from "../../../src/flows/run-totals.ts";
import { threadNumberAt } from "../../../src/ledger/schema.ts";
import { root } from "../../support/terraform-root.ts";
import { startFleetRun } from "./fleet.ts";
import { StoryGitHub, type StoryEvent } from "./github.ts";
import { StoryRunner } from "./runner.ts";

export { root };

export const POLICY = ".github/slipway.yaml";

export function policyOf(...rules) {
  return { [POLICY]: JSON.stringify({ rules }, null, 2) };
}

/**
 * `NAME/cluster.slipway.yaml` and `NAME/main.tf`. `spec`, `stage` and `terraform` add keys at their levels, so
 * `spec: { name: "live", renamedFrom: "prod" }` renames the cluster and keeps its folder and its state.
 */
export function clusterFiles(resources, { name = "prod", spec = {}, stage = {}, terraform = {}, more = "" } = {}) {
  const stages = [{ name: "infra", terraform: { backendConfig: { path: statePath(name) }, ...terraform }, ...stage }];
  const text = JSON.stringify({ name, stages, ...spec }, null, 2);
  return { [`${name}/cluster.slipway.yaml`]: text, [`${name}/main.tf`]: root(resources, more) };
}

const statePath = (name = "prod") => `/states/${name}.tfstate`;

/** A repository in memory, in which alice, bob, carol and dave may write. */
export function startStory(files = {}) {
  const runner = new StoryRunner();
  const { scheduler, git, cloud } = runner;
  const github = new StoryGitHub(scheduler, git, runner.github);
  git.main.push(git.add([], { "README.md": "# Infra\n", ...files }));
  runner.github.writers.clear();
  for (const login of ["alice", "bob", "carol", "dave"]) github.setUser(login, "write");
  const { storage } = runner.ledger;
  const { write } = storage;
  let ledgerWrites = 0;
  storage.write = (...all) => (ledgerWrites++, write(...all));

  /** `overrides` replaces parts of the `ActionContext`, such as `only` for the `clusters` input. It may be a function of the context. */
  const run = async (event: StoryEvent, overrides = {}) => {
    const from = scheduler.trace.length;
    const id = { run: runner.runs + 1, attempt: 1 };
    const report = startsNoRun(event) ? NOTHING : await runner.run(event, reconcile, overrides);
    const { result, failed } = summariseRun(report);
    return { ...report, result, code: failed ? 1 : 0, run: id, log: scheduler.trace.slice(from).join("\n") };
  };
  const expectOk = (ran) => {
    if (ran.code !== 0) throw new Error(`The run failed:\n${ran.summary.join("\n")}\n${ran.log}`);
    return ran;
  };
  const story = {
    github,
    cloud,
    commands: runner.commands,
    reads: runner.reads,
    clusterFiles,
    run,
    /** The first step of a run alone, as the fleet workflow's route job takes it. Gives the `Routing`. */
    route: (event: StoryEvent) => runner.run(event, route),
    /** Starts a run of the fleet workflow with its route job. */
    fleet: (event: StoryEvent, options?) => startFleetRun(runner, event, options),
    /** Runs any other flow that takes an `ActionContext` and a trigger. */
    runFlow: (event: StoryEvent, flow) => runner.run(event, flow),
    /** Comments a minute later, so that no plan has only just grown, and runs the action for it. */
    async say(number, by, body) {
      github.advance(60);
      const event = github.comment(number, by, body);
      return { ...(await run(event)), id: event.id };
    },
    /** Opens a pull request, as alice unless `pull.by` says otherwise, and has it planned. */
    async open(changes, pull?) {
      const event = github.openPull(changes, pull);
      expectOk(await run(event));
      return event.number;
    },
    async approved(changes, pull?) {
      const number = await story.open(changes, pull);
      expectOk(await story.say(number, "bob", "/approve"));
      return number;
    },
    /** From pull request to converged cluster. */
    async ship(changes) {
      const number = await story.approved(changes);
      return { number, ...expectOk(await run(github.merge(number))) };
    },
    gate: (number) => github.gate(number)?.state,
    planComment: (number) => github.botComments(number).find((body) => body.includes("<!-- slipway:plan -->")),
    lastComment: (number) => github.botComments(number).at(-1),
    record: (cluster = "prod") => storage.snapshot().cluster(cluster),
    /** The threads whose record is at the ledger's tip. */
    unpruned: () => storage.snapshot().files.paths.flatMap((path) => threadNumberAt(path) ?? []),
    ledgerWrites: () => ledgerWrites,
    /** Each resource's attributes, by name. `name` is the one that `clusterFiles` was given. */
    state: (name?) => cloud.state(statePath(name)),
    /** Each resource's `input`, by name. */
    inputs: (name?) => Object.fromEntries(Object.entries(story.state(name)).map(([key, { input }]) => [key, input])),
    changeByHand: (resource, input, name?) => cloud.changeByHand(statePath(name), resource, input),
  };
  return story;
}

const NOTHING: RunReport = { results: [], findings: [], summary: [] };

/** The action exits at once on a comment that holds no command, unless it is an edit of its own plan comment. */
function startsNoRun(event: StoryEvent): boolean {
  if (event.kind !== "comment") return false;
  const { bot, body } = event.comment;
  return bot ? !event.edited : !mightContainCommand(body);
}
