// Each fault runs the action on one event, and says whether it struck: a run that applies nothing meets no flaky step.
import { BREAK, FLAKE, loseRunner, WAIT } from "../support/steps.ts";
import type { Scene } from "./scene.ts";

type Fault = (scene: Scene, event) => Promise<boolean>;

const failing =
  (...orders: string[]): Fault =>
  async ({ steps, run }, event) => {
    steps.next("thing", ...orders);
    await run(event);
    return steps.clear() < orders.length;
  };

/** Does something while the engine is in the middle of creating an object. */
const midApply =
  (act: (scene: Scene, running, engine: number) => Promise<unknown>): Fault =>
  async (scene, event) => {
    const { steps, start, dice } = scene;
    steps.next("thing", ...(dice.chance(30) ? [":"] : []), WAIT);
    const running = await start(event);
    const engine = await steps.reached(running);
    steps.clear();
    await (engine ? act(scene, running, engine) : running.finish());
    steps.open();
    return engine !== undefined;
  };

const stumbles: Fault = async ({ github, dice, run }, event) => {
  const before = github.requests.length;
  const faults = [1, 2]
    .map(() => ({
      on: dice.pick(["git/push", "git/fetch", "issues/create-comment", /^issues\//, /^(?:repos|pulls)\//]),
      with: dice.pick([500, 503, "lost-reply", "502-after", "cut-reply", "rate-limit"]),
      skip: dice.below(2),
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
  async ({ github, dice, start }, event) => {
    let struck = false;
    const running = await start(event);
    const [on, most] = dice.pick([
      [/./, 30],
      ["git/push", 5],
    ] as const);
    github.fail({ on, skip: dice.below(most), with: () => ((struck = true), running.signal(signal)) });
    await running.exited;
    github.clearFaults();
    await running.finish({ post });
    return struck;
  };

/** These can strike any run. */
export const ANYWHERE: Record<string, Fault> = {
  "GitHub stumbles": stumbles,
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
  "runner lost in the apply": midApply(async ({ witness }, running, engine) => {
    await loseRunner(running, engine);
    witness.note("lost", running.run.run);
  }),
  "overlapping run": midApply(async (scene, running) => {
    await scene.run(await scene.meanwhile());
    scene.steps.open();
    await running.finish();
  }),
  async "two runs at once"({ run, dice, pushes }, event) {
    await Promise.all([run(event), run(dice.pick(pushes))]);
    return true;
  },
  async "dropped, and an old run repeated"({ run, dice, pushes }) {
    await run(dice.pick(pushes.length > 1 ? pushes.slice(0, -1) : pushes));
    return pushes.length > 1;
  },
};
