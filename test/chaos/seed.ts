// One seed: several pull requests, a fault in most runs, and people who type only what Slipway tells them to.
import { isDeepStrictEqual } from "node:util";
import { ANYWHERE, IN_APPLY } from "./faults.ts";
import { startChaosWorld, type ChaosWorld } from "./world.ts";
import { OUTSIDE, findViolations } from "./oracle.ts";

const PULLS = 4;
const MOST_COMMANDS = 8;
const COMMAND = /`(\/(?:unlock|approve|retry|apply|plan)\b[^`]*)`/;

export interface SeedResult {
  runs: number;
  /** One name for each run in which a fault struck. */
  faults: string[];
  /** What people had to type to free a parked cluster. */
  commands: string[];
  changes: number;
  violations: string[];
  trace: string[];
}

export async function runSeed(seed: number): Promise<SeedResult> {
  const chaos = await startChaosWorld(seed);
  const { random, github, eventLog, trace } = chaos;
  const result: SeedResult = { runs: 0, faults: [], commands: [], changes: 0, violations: [], trace };
  const inject = async (faults: typeof IN_APPLY, event) => {
    const name = random.pick(Object.keys(faults));
    trace.push(`Next run: ${name}`);
    if (await faults[name](chaos, event)) result.faults.push(name);
  };
  const injectInApply = (event) => inject(random.chance(30) ? ANYWHERE : IN_APPLY, event);

  try {
    for (let pull = 1; pull <= PULLS && result.violations.length === 0; pull++) {
      const opened = chaos.propose();
      if (random.chance(40)) await inject(ANYWHERE, opened);
      if (!chaos.planComment(opened.number)) await chaos.run(opened);
      if (random.chance(80)) {
        const approval = chaos.say(opened.number, "/approve");
        if (random.chance(25)) await inject(ANYWHERE, approval);
      }
      if (random.chance(15)) chaos.changeOutside();
      await injectInApply(chaos.merge(opened.number));
      if (pull === PULLS || random.chance(60)) await settle(chaos, result, injectInApply);
    }
    result.violations.push(...findViolations(eventLog.lines()), ...findStrayComments(chaos));
    github.stop();
  } catch (error) {
    result.violations.push(`The scenario threw: ${error.stack}`);
  }
  trace.push(...eventLog.lines().map((words) => words.join(" ")));
  const changes = eventLog.lines().filter(([action]) => action === "create" || action === "destroy").length;
  return { ...result, runs: chaos.runs(), changes };
}

/** Every change must end applied, or parked with a command that frees it. The first two commands' runs are struck too. */
async function settle(chaos: ChaosWorld, result: SeedResult, inject: (event) => Promise<void>): Promise<void> {
  const { github, wanted } = chaos;
  const recordOf = () => (github.paths("slipway/ledger").includes("clusters/prod.json") ? chaos.record() : {});
  const isAtRest = () => {
    const { converged, unfinished, lock, parked, inFlight } = recordOf();
    // A change from outside makes nothing due. Finding it is the work of a drift check.
    const inGit = (things) => ({ ...things, [OUTSIDE]: undefined });
    const matches = isDeepStrictEqual(inGit(chaos.existing()), inGit(wanted));
    return converged && !unfinished && !lock && !parked && !inFlight && matches;
  };
  let struck = true;
  for (let typed = 0; !isAtRest(); typed++) {
    // Whatever a fault left due is found by the next run, on any event.
    if (struck) await chaos.run(chaos.pushes.at(-1));
    if (isAtRest()) return;
    const { parked, threads = [] } = recordOf();
    const asked = parked && typed < MOST_COMMANDS && findSuggestedCommand(chaos, threads);
    if (!asked) {
      const state = JSON.stringify({ wanted, existing: chaos.existing(), record: { ...recordOf(), journal: [] } });
      return void result.violations.push(`Neither applied, nor parked with a command that frees it: ${state}`);
    }
    result.commands.push(asked.command.split(" ")[0]);
    const event = chaos.say(asked.number, asked.command);
    struck = typed < 2 && chaos.random.chance(60);
    await (struck ? inject(event) : chaos.run(event));
  }
}

/** The command after "Next" in the newest outcome, on the thread whose plan it names. */
function findSuggestedCommand(chaos: ChaosWorld, threads: number[]): { number: number; command: string } | undefined {
  const offers = threads.flatMap((number) => {
    const outcome = chaos.github.comments(number).findLast(({ body }) => body.includes("slipway:outcome"));
    const command = COMMAND.exec(outcome?.body.split("**Next:**")[1] ?? "")?.[1];
    return command ? [{ number, command, at: outcome.id }] : [];
  });
  const waits = ({ number, command }) =>
    !command.startsWith("/approve") || /\*\*Next:\*\*.*\/approve/.test(chaos.planComment(number) ?? "");
  return offers.sort((a, b) => b.at - a.at).find(waits);
}

function findStrayComments({ github }: ChaosWorld): string[] {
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
