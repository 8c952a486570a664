// One seed's story: several pull requests, a fault in most runs, and people who type only what Slipway tells them to.
import { isDeepStrictEqual } from "node:util";
import { ANYWHERE, IN_APPLY } from "./faults.ts";
import { startScene, type Scene } from "./scene.ts";
import { OUTSIDE, violationsIn } from "./witness.ts";

const PULLS = 4;
const MOST_COMMANDS = 8;
const COMMAND = /`(\/(?:unlock|approve|retry|apply|plan)\b[^`]*)`/;

export interface Played {
  runs: number;
  /** One name for each run in which a fault struck. */
  faults: string[];
  /** What people had to type to free a parked cluster. */
  commands: string[];
  deeds: number;
  violations: string[];
  story: string[];
}

export async function play(seed: number): Promise<Played> {
  const scene = await startScene(seed);
  const { dice, github, witness, story } = scene;
  const played: Played = { runs: 0, faults: [], commands: [], deeds: 0, violations: [], story };
  const strike = async (faults: typeof IN_APPLY, event) => {
    const name = dice.pick(Object.keys(faults));
    story.push(`Next run: ${name}`);
    if (await faults[name](scene, event)) played.faults.push(name);
  };
  const strikeApply = (event) => strike(dice.chance(30) ? ANYWHERE : IN_APPLY, event);

  try {
    for (let pull = 1; pull <= PULLS && played.violations.length === 0; pull++) {
      const opened = scene.propose();
      if (dice.chance(40)) await strike(ANYWHERE, opened);
      if (!scene.planComment(opened.number)) await scene.run(opened);
      if (dice.chance(80)) {
        const approval = scene.say(opened.number, "/approve");
        if (dice.chance(25)) await strike(ANYWHERE, approval);
      }
      if (dice.chance(15)) scene.changeOutside();
      await strikeApply(scene.merge(opened.number));
      if (pull === PULLS || dice.chance(60)) await settle(scene, played, strikeApply);
    }
    played.violations.push(...violationsIn(witness.lines()), ...clutterOf(scene));
    github.stop();
  } catch (error) {
    played.violations.push(`The story broke off: ${error.stack}`);
  }
  story.push(...witness.lines().map((words) => words.join(" ")));
  const deeds = witness.lines().filter(([deed]) => deed === "create" || deed === "destroy").length;
  return { ...played, runs: scene.runs(), deeds };
}

/** Every change must end applied, or parked with a command that frees it. The first two commands' runs are struck too. */
async function settle(scene: Scene, played: Played, strike: (event) => Promise<void>): Promise<void> {
  const { github, wanted } = scene;
  const recordOf = () => (github.paths("slipway/ledger").includes("clusters/prod.json") ? scene.record() : {});
  const isAtRest = () => {
    const { converged, unfinished, lock, parked, inFlight } = recordOf();
    // A change from outside makes nothing due. Finding it is the work of a drift check.
    const inGit = (things) => ({ ...things, [OUTSIDE]: undefined });
    const matches = isDeepStrictEqual(inGit(scene.existing()), inGit(wanted));
    return converged && !unfinished && !lock && !parked && !inFlight && matches;
  };
  let struck = true;
  for (let typed = 0; !isAtRest(); typed++) {
    // Whatever a fault left due is found by the next run, on any event.
    if (struck) await scene.run(scene.pushes.at(-1));
    if (isAtRest()) return;
    const { parked, threads = [] } = recordOf();
    const asked = parked && typed < MOST_COMMANDS && commandOn(scene, threads);
    if (!asked) {
      const state = JSON.stringify({ wanted, existing: scene.existing(), record: { ...recordOf(), journal: [] } });
      return void played.violations.push(`Neither applied, nor parked with a command that frees it: ${state}`);
    }
    played.commands.push(asked.command.split(" ")[0]);
    const event = scene.say(asked.number, asked.command);
    struck = typed < 2 && scene.dice.chance(60);
    await (struck ? strike(event) : scene.run(event));
  }
}

/** The command after "Next" in the newest outcome, on the thread whose plan it names. */
function commandOn(scene: Scene, threads: number[]): { number: number; command: string } | undefined {
  const offers = threads.flatMap((number) => {
    const outcome = scene.github.comments(number).findLast(({ body }) => body.includes("slipway:outcome"));
    const command = COMMAND.exec(outcome?.body.split("**Next:**")[1] ?? "")?.[1];
    return command ? [{ number, command, at: outcome.id }] : [];
  });
  const waits = ({ number, command }) =>
    !command.startsWith("/approve") || /\*\*Next:\*\*.*\/approve/.test(scene.planComment(number) ?? "");
  return offers.sort((a, b) => b.at - a.at).find(waits);
}

function clutterOf({ github }: Scene): string[] {
  return [...github.pulls(), ...github.issues()].flatMap(({ number }) => {
    const bodies = github.botComments(number);
    const count = (marker: string) => bodies.filter((body) => body.includes(`<!-- slipway:${marker}`)).length;
    const doubled = new Set(bodies).size < bodies.length || count("plan") > 1;
    return [
      ...(doubled ? [`A duplicate comment on #${number}`] : []),
      ...(count("progress") > 0 ? [`A progress comment was left on #${number}`] : []),
    ];
  });
}
