// The worlds that the tests of retries, cancellation, the ledger and assets share.
import { expect } from "vitest";
import { startAction } from "./action.ts";
import { startChild } from "./child.ts";
import { runCli, startCli } from "./cli.ts";
import { GIT_ENV, localRepo } from "./git.ts";
import { scriptedSteps, WAIT } from "./steps.ts";
import { tempDir, writeFiles } from "./temp.ts";
import { startStateDir, startWorld } from "./world.ts";

/** A world with scripted steps, whose behaviour a test decides. */
export async function startScriptedWorld(options = {}) {
  const world = await startWorld(options);
  const { github } = world;
  const steps = scriptedSteps(world.dir);
  return {
    ...world,
    steps,
    /** A resource whose creation runs the step of the same name. */
    step: (name, more = "") => ({ body: `${more}\n  ${steps.provisioner(name)}` }),
    /** Like `ship`, for a run that may fail. */
    async land(changes, own?) {
      const push = await world.merged(changes);
      return { number: push.number, ...(await world.run(push, own)) };
    },
    /** Starts a run, and returns once the step `name` is waiting inside the engine. */
    async startUntilStep(name, event, own = {}) {
      steps.next(name, WAIT);
      const running = await startAction(github, event, { tools: options.tools, ...own });
      const engine = await steps.reached(running);
      expect(engine, running.output()).toBeDefined();
      return { ...running, engine };
    },
    /** A person's clone, and the CLI in it. */
    async clone() {
      const dir = await tempDir();
      const git = (...args) => startChild("git", args, { cwd: dir, env: GIT_ENV }).exited;
      expect((await git("clone", github.dir, ".")).code).toBe(0);
      await git("config", "user.name", "Carol");
      const cli = (line, more?) => runCli(dir, line.split(" "), more);
      return { dir, cli, status: async () => JSON.parse((await cli("status --json")).stdout).clusters[0] };
    },
  };
}

/** The same with no GitHub: a local repository, and the CLI. */
export async function startScriptedCli(engine = "opentofu", { providers = "providers", env = {} } = {}) {
  const states = await startStateDir();
  const steps = scriptedSteps(states.dir);
  const repo = await localRepo();
  const tools = [engine, providers];
  const parsed = ({ code, stdout, stderr }) => {
    const [cluster] = JSON.parse(stdout).clusters;
    const tries = (name) => cluster.stages[0].attempts.filter(({ step }) => step === name);
    return { ...cluster, code, stderr, tries };
  };
  const start = async (...flags) => {
    const child = await startCli(repo, ["apply", "--json", ...(flags.length > 0 ? flags : ["--yes"])], { tools, env });
    return { ...child, result: child.exited.then(parsed) };
  };
  return {
    ...states,
    repo,
    steps,
    start,
    step: (name, more = "") => ({ body: `${more}\n  ${steps.provisioner(name)}` }),
    write(resources, options = {}) {
      const terraform = { binary: engine === "opentofu" ? "tofu" : "terraform", ...options.terraform };
      return writeFiles(repo, states.clusterFiles(resources, { ...options, terraform }));
    },
    cli: (line) => runCli(repo, line.split(" "), { tools, env }),
    apply: async (...flags) => (await start(...flags)).result,
  };
}
