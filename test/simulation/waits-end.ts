import { START, Violation } from "./scheduler.ts";
import { LAST_WINDOW, MINUTE } from "./timing.ts";
import type { World } from "./world.ts";

/** Longer than any soak. */
const BETWEEN_RUNS = 15 * MINUTE;
const MAX_RUNS = 3;

function findWaitingNames(world: World): string[] {
  const snapshot = world.ledger.storage.snapshot();
  return world.clusters.map((cluster) => world.nameOf(cluster)).filter((name) => snapshot.cluster(name)?.waiting);
}

/** Changes have stopped. Somebody lifts the freezes, that run is dropped, and the rest is left to the schedule. */
export async function checkWaitsEnd(world: World): Promise<void> {
  const { scheduler, github, timing, runner } = world;
  const waiting = findWaitingNames(world);
  const since = (scheduler.now = START + LAST_WINDOW[0] * MINUTE);
  if (timing.isFrozen()) {
    scheduler.log("bob", "types /unfreeze, and no run starts");
    timing.onCommand("/unfreeze");
    github.comment(github.threads[0], "bob", "/unfreeze");
  }
  runner.deliver({ kind: "sweep" });
  await scheduler.drain();
  await sitOutWaits(world);
  const said = github.threads.flatMap(({ comments }) => comments).filter(({ createdAt }) => createdAt > since);
  for (const name of waiting) {
    const asksAgain = new RegExp(`approval for ${name}\\b.*\\n.*has expired`);
    if (said.some(({ body }) => asksAgain.test(body)))
      throw new Violation("nobody is asked twice", `the approval for ${name} expired while it waited`);
    world.count("wait ended by itself");
  }
}

export async function sitOutWaits(world: World): Promise<void> {
  const { scheduler, runner } = world;
  for (let runs = 0; findWaitingNames(world).length > 0; runs++) {
    if (runs === MAX_RUNS)
      throw new Violation("what waits is applied", `${findWaitingNames(world).join(", ")} still waits`);
    scheduler.now += BETWEEN_RUNS;
    runner.deliver({ kind: "sweep" });
    await scheduler.drain();
  }
}
