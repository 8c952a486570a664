// Each fault runs the action on one event, and says whether it struck: a run that applies nothing meets no flaky step.
import { BREAK, FLAKE, loseRunner, WAIT } from "../support/steps.ts";
import type { ChaosWorld } from "./world.ts";

type Fault = (chaos: ChaosWorld, event) => Promise<boolean>;

const failing =
  (...orders: string[]): Fault =>
  async ({ steps, run }, event) => {
    steps.next("thing", ...orders);
    await run(event);
    return steps.clear() < orders.length;
  };

/** Does something while the engine is in the middle of creating an object. */
const midApply =
  (act: (chaos: ChaosWorld, running, engine: number) => Promise<unknown>): Fault =>
  async (chaos, event) => {
    const { steps, start, random } = chaos;
    steps.next("thing", ...(random.chance(30) ? [":"] : []), WAIT);
    const running = await start(event);
    const engine = await steps.reached(running);
    steps.clear();
    await (engine ? act(chaos, running, engine) : running.finish());
    steps.open();
    return engine !== undefined;
  };

const failingRequests: Fault = async ({ github, random, run }, event) => {
  const before = github.requests.length;
  const faults = [1, 2]
    .map(() => ({
      on: random.pick(["git/push", "git/fetch", "issues/create-comment", /^issues\//, /^(?:repos|pulls)\//]),
      with: random.pick([500, 503, "lost-reply", "502-after", "cut-reply", "rate-limit"]),
      skip: random.below(2),
    }))
    .filter(({ on, with: kind }) => kind !== "rate-limit" || !String(on).startsWith("git/"));
  for (const fault of faults) github.fail(fault);
  await run(event);
  github.clearFaults();
  const made = github.requests.slice(before).map(({ operation }) => operation);
  return faults.some(({ on, skip }) => made.filter((operation) => operation.match(on)).length > skip);
};

/** Signals the step at one of its requests, which may be any. */
const signalled =
  (signal: NodeJS.Signals, post: boolean): Fault =>
  async ({ github, random, start }, event) => {
    let struck = false;
    const running = await start(event);
    const [on, most] = random.pick([
      [/./, 30],
      ["git/push", 5],
    ] as const);
    github.fail({ on, skip: random.below(most), with: () => ((struck = true), running.signal(signal)) });
    await running.exited;
    github.clearFaults();
    await running.finish({ post });
    return struck;
  };

/** These can strike any run. */
export const ANYWHERE: Record<string, Fault> = {
  "GitHub requests fail": failingRequests,
  "cancelled at a request": signalled("SIGINT", true),
  "killed at a request": signalled("SIGKILL", true),
  "runner lost at a request": signalled("SIGKILL", false),
};

export const IN_APPLY: Record<string, Fault> = {
  "flaky step": failing(FLAKE, ":", FLAKE),
  "flaky in every attempt": failing(FLAKE, FLAKE, FLAKE),
  "permanent error": failing(BREAK),
  "cancelled in the apply": midApply((_, running) => (running.signal("SIGINT"), running.finish())),
  "killed in the apply": midApply((_, running) => (running.signal("SIGKILL"), running.finish())),
  "runner lost in the apply": midApply(async ({ eventLog }, running, engine) => {
    await loseRunner(running, engine);
    eventLog.note("lost", running.run.run);
  }),
  "overlapping run": midApply(async (chaos, running) => {
    await chaos.run(await chaos.meanwhile());
    chaos.steps.open();
    await running.finish();
  }),
  async "two runs at once"({ run, random, pushes }, event) {
    await Promise.all([run(event), run(random.pick(pushes))]);
    return true;
  },
  async "dropped, and an old run repeated"({ run, random, pushes }) {
    await run(random.pick(pushes.length > 1 ? pushes.slice(0, -1) : pushes));
    return pushes.length > 1;
  },
};
