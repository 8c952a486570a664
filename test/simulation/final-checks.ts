import { describe } from "./cloud.ts";
import { commandsNamedIn, isReviewIssue, planCommentsOn, type Thread } from "./github.ts";
import { describeRecord } from "./ledger.ts";
import { SECOND, Violation } from "./scheduler.ts";
import { clusterOf } from "./specs.ts";
import { checkWaitsEnd, sitOutWaits } from "./waits-end.ts";
import type { World } from "./world.ts";

const FREED = "applied, or parked with a command that frees it";
/** A cluster can have several things in its way, each of which shows only once the one before it is gone. */
const MAX_COMMANDS = 6;

/** With no more faults: one scheduled run, and then only what Slipway's comments say to type. */
export async function runFinalChecks(world: World): Promise<void> {
  const { odds, scheduler, runner, clusters, dashboard } = world;
  for (const fault of Object.keys(odds)) odds[fault] = 0;
  scheduler.log("", "── no more faults ──");
  scheduler.now += 3600 * SECOND;
  runner.deliver({ kind: "sweep" });
  await scheduler.drain();
  if (world.reservations.isOn) await world.reservations.finish();
  if (world.timed) await checkWaitsEnd(world);
  for (const cluster of clusters) checkInSight(world, cluster);
  if (dashboard.isOn) await dashboard.followAdvice();
  for (const cluster of clusters) await followAdvice(world, world.nameOf(cluster));
  await world.previews.checkNoneIsLeft();
  if (dashboard.isOn) await dashboard.checkAtRest();
  for (const thread of world.github.threads) await checkComments(world, thread);
  world.emergencies.checkReviews();
}

/** A merged pull request is closed, so only an issue keeps a cluster in sight. */
function checkInSight(world: World, cluster: string): void {
  const left = world.changesLeft(cluster);
  if (left.length === 0) return;
  const name = world.nameOf(cluster);
  const pattern = new RegExp(`\\b${name}\\b`);
  // After a rename, an issue's title has the old name, and its comments have the new one.
  const namesIt = ({ issue, comments }: Thread) =>
    issue?.open &&
    !isReviewIssue({ issue }) &&
    !world.dashboard.is({ issue }) &&
    [issue, ...comments.filter(({ bot }) => bot)].some(({ body }) => pattern.test(body));
  if (!world.github.threads.some(namesIt))
    throw new Violation(
      "what differs is in sight",
      `no open issue names ${name}. Left: ${left.map(describe).join("; ")}`,
    );
  world.count("differs, and is in sight");
}

async function followAdvice(world: World, name: string): Promise<void> {
  const { scheduler, people, random, github } = world;
  const followed = new Set<string>();
  for (let round = 0; ; round++) {
    const left = await describeRemainingWork(world, name);
    if (!left) return world.count(round === 0 ? "ends applied" : "ends parked");
    const record = world.ledger.storage.snapshot().cluster(name);
    const fail = (why: string) => new Violation(FREED, `${why}. Left: ${left}. Ledger: ${describeRecord(record)}`);
    if (!record?.parked && !record?.issue) throw fail(`${name} is not parked`);
    if (round === MAX_COMMANDS) throw fail(`${MAX_COMMANDS} rounds of commands did not free ${name}`);

    const threads = [...new Set([...record.threads, record.issue ?? []].flat())].map((number) => github.thread(number));
    const advice = threads.map((thread) => ({ thread, ...findAdvice(world, thread, name, followed) }));
    const fresh = advice.filter(({ id, commands }) => commands.length > 0 && !followed.has(id));
    if (fresh.length === 0) throw fail(round === 0 ? "no comment names a command" : "the command led to nothing new");
    scheduler.now += 60 * SECOND;
    for (const { thread, id, commands } of fresh) {
      followed.add(id);
      // Keeping a tainted object and approving its replacement are two ways out, of which a person takes one.
      const typed = commands.filter((line) => !line.includes("--untaint") || random.chance(0.5));
      for (const line of typed) world.count(`freed by ${line.split(" ")[0]}`);
      people.comment(thread, "alice", ...(typed.length > 0 ? typed : commands));
    }
    await scheduler.drain();
    await sitOutWaits(world);
  }
}

async function describeRemainingWork(world: World, name: string): Promise<string | undefined> {
  const record = world.ledger.storage.snapshot().cluster(name);
  const owed = world.changesLeft(clusterOf(name));
  if (owed.length > 0) return owed.map(describe).join("; ");
  if (record?.converged?.inputs !== (await world.inputsOf(name))) return "to record that it matches";
  return record.lock || record.parked || record.waiting || record.unfinished || record.inFlight || record.upstream
    ? "to clear its record"
    : undefined;
}

/** What the newest comment on a thread that has a command for a cluster says to type. A reply is good for one try. */
function findAdvice({ clusters }: World, thread: Thread, name: string, followed: Set<string>) {
  const names = (line: string) => line.split(" ").filter((word) => clusters.includes(clusterOf(word)));
  const isFor = (line: string) => names(line).length === 0 || names(line).includes(name);
  const isAbout = (body: string) => new RegExp(`^(#|\\|).*\\b${name}\\b|slipway:reply`, "m").test(body);
  const advice = thread.comments
    .filter(({ bot, body }) => bot && isAbout(body))
    .filter(({ id, updatedAt, body }) => !body.includes("slipway:reply") || !followed.has(`${id} ${updatedAt}`))
    .sort((a, b) => a.updatedAt - b.updatedAt)
    .map(({ id, updatedAt, body }) => ({
      id: `${id} ${updatedAt}`,
      body,
      commands: commandsNamedIn(body).filter(isFor),
    }))
    .filter(({ commands }) => commands.length > 0);
  const newest = advice.at(-1) ?? { id: "", body: "", commands: [] };
  // After a failed apply, the plan comment sends its reader to the outcome for what to do next.
  const isLinked = ({ id }: { id: string }) => newest.body.includes(`(#issuecomment-${parseInt(id)})`);
  // Whoever has typed `/plan` reads the plan comment, even if the new plan leaves it as it was.
  const wasAskedFor = ({ body }: { body: string }) =>
    followed.has(newest.id) && newest.commands.includes("/plan") && body.includes("slipway:plan");
  return advice.find((one) => (isLinked(one) || wasAskedFor(one)) && !followed.has(one.id)) ?? newest;
}

/** A run that died while it raced another may leave a second plan comment, but only until its next refresh, which a closed pull request gets when it is reopened. */
async function checkComments(world: World, thread: Thread): Promise<void> {
  if (planCommentsOn(thread).length > 1 && world.runner.machines.some(({ hadFault }) => hadFault)) {
    world.people.comment(thread, "alice", "/help");
    await world.scheduler.drain();
  }
  const count = planCommentsOn(thread).length;
  const mayBeLeft = thread.pull?.state === "closed" && world.runner.machines.some(({ hadFault }) => hadFault);
  if (count > 1 && !mayBeLeft) throw new Violation("one plan comment", `#${thread.number} has ${count}`);
  const isLeftOpen = () => thread.issue?.open && !isReviewIssue(thread) && !world.dashboard.is(thread);
  // A run died before it could record this issue. The first sweep that knows the cluster closes it.
  if (isLeftOpen() && thread.comments.length === 0 && world.runner.machines.some(({ hadFault }) => hadFault)) {
    world.runner.deliver({ kind: "sweep" });
    await world.scheduler.drain();
  }
  if (isLeftOpen()) throw new Violation("no issue is left open", `#${thread.number} is, though all matches`);
}
