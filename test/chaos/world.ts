// One repository with one cluster, and what people can do there.
import { existsSync, readFileSync } from "node:fs";
import { startAction } from "../support/action.ts";
import { scriptedSteps } from "../support/steps.ts";
import { startWorld } from "../support/world.ts";
import { seededRandom } from "./random.ts";
import { OUTSIDE, createEventLog } from "./oracle.ts";

const THINGS = ["a", "b", "c", "d"];
/** One object at a time, so that an interrupt never falls between a provisioner's end and the engine's record of it. */
const env = { TF_CLI_ARGS_apply: "-parallelism=1" };

export type ChaosWorld = Awaited<ReturnType<typeof startChaosWorld>>;

export async function startChaosWorld(seed: number) {
  const world = await startWorld();
  const { github } = world;
  const random = seededRandom(seed);
  const steps = scriptedSteps(world.dir);
  const eventLog = createEventLog(world.dir, github.dir, steps.command("thing"));
  /** By pull request: the value that it gives each thing. */
  const edits = new Map<number, Record<string, string>>();
  const wanted: Record<string, string> = {};
  const trace: string[] = [];
  const pushes = [];
  let values = 0;
  let runs = 0;

  async function start(event) {
    const run = github.startRun(event);
    eventLog.note("started", run.run);
    runs++;
    const running = await startAction(github, event, { env, run });
    const finish = async (options?) => {
      const ran = await running.finish(options);
      github.endRun(run);
      trace.push(`Run ${run.run}, on ${event.name}, exit ${ran.code ?? ran.signal}:\n${ran.log}`);
      return ran;
    };
    return { ...running, finish };
  }

  const chaos = {
    ...world,
    random,
    steps,
    eventLog,
    trace,
    pushes,
    wanted,
    start,
    runs: () => runs,
    run: async (event) => (await start(event)).finish(),

    /** Adds, replaces and removes things. The first pull request brings the cluster. */
    propose() {
      const files = edits.size > 0 ? {} : { ...world.clusterFiles({}), "prod/main.tf": eventLog.root };
      const own: Record<string, string> = {};
      for (const thing of new Set([random.pick(THINGS), random.pick(THINGS)])) {
        const removes = thing in wanted && random.chance(40);
        own[thing] = `${removes ? "gone" : "v"}${++values}x`;
        files[`prod/things/${thing}`] = removes ? null : own[thing];
      }
      const event = github.openPull(files);
      edits.set(event.number, own);
      return event;
    },

    changeOutside() {
      wanted[OUTSIDE] = `out${++values}x`;
      eventLog.setOutside(wanted[OUTSIDE]);
      eventLog.note("merged", OUTSIDE, wanted[OUTSIDE]);
    },

    /** An approval is of the thread's own edits, and of the value from outside that its plan shows. */
    say(number: number, body: string) {
      const shown = body.startsWith("/approve") && world.planComment(number);
      const seen = shown ? (shown.match(/\bout\d+x\b/g) ?? []) : [];
      const own = shown ? Object.values(edits.get(number) ?? {}) : [];
      for (const value of [...own, ...seen]) eventLog.note("approved", value);
      trace.push(`bob on #${number}: ${body}`);
      github.advance(60);
      return github.comment(number, "bob", body);
    },

    merge(number: number) {
      for (const [thing, value] of Object.entries(edits.get(number))) {
        eventLog.note("merged", thing, value);
        if (value.startsWith("gone")) delete wanted[thing];
        else wanted[thing] = value;
      }
      pushes.push(github.merge(number, { method: random.pick(["merge", "squash", "rebase"]) }));
      return pushes.at(-1);
    },

    /** An event that comes up during an apply: another approved merge, or an old push again. */
    async meanwhile() {
      if (random.chance(40)) return random.pick(pushes);
      const opened = chaos.propose();
      await chaos.run(opened);
      chaos.say(opened.number, "/approve");
      return chaos.merge(opened.number);
    },

    /** The engine's own record: each thing's value. */
    existing() {
      const text = existsSync(world.stateFile()) ? readFileSync(world.stateFile(), "utf8") : "";
      const instances = JSON.parse(text || "{}").resources?.[0]?.instances ?? [];
      return Object.fromEntries(
        instances.map(({ index_key, status, attributes }) => [index_key, status ?? attributes.triggers_replace.value]),
      );
    },
  };
  chaos.changeOutside();
  return chaos;
}
