import { failed, succeeded, type Diagnostic } from "../../src/model/diagnostic.ts";
import type { ApplyReport, Engine, OnChange, StagePlanRequest, StageContext } from "../../src/model/engine.ts";
import { changeOf, describe, type Move } from "./cloud.ts";
import type { Job } from "./runner.ts";
import { SECOND } from "./scheduler.ts";
import type { World } from "./world.ts";

const FLAKE: Diagnostic = { summary: "503 Service Unavailable", class: "transient" };
const REFUSAL: Diagnostic = { summary: "Quota exceeded", class: "permanent" };
const HALTED: Diagnostic = { summary: "execution halted", class: "permanent" };
const JAMMED: Diagnostic = { summary: "Error acquiring the state lock", class: "needs-person" };

/** An engine that plans the checkout's files against the cloud, and that is slow and fails as the odds say. */
export function engineOf(world: World, job: Job, { cluster, stage, root, phase }: StageContext): Engine {
  const { cloud, git, oracle, random, odds, scheduler } = world;
  const place = `${cluster.name}/${stage.name}`;
  const commit = job.machine.checkouts.get(root)!;
  const call = <T>(label: string, effect: () => T) => job.call(`engine: ${label} ${place}`, effect);
  const addressOf = (key: string) => cloud.addressOf(key);
  let destroying = false;
  let moves: Move[] = [];
  let plannedAt = 0;

  function plan({ replace, only, destroy }: StagePlanRequest) {
    if (phase === "apply" && !job.post) oracle.runsCode(job, cluster.name, commit);
    if (random.chance(odds.flake / 4)) return failed(random.chance(0.7) ? FLAKE : REFUSAL);
    destroying = destroy;
    moves = cloud
      .movesFor(place, destroy ? {} : git.get(commit).files, replace)
      .filter(({ key }) => only?.includes(addressOf(key)) ?? true);
    plannedAt = scheduler.now;
    const note = phase === "plan" ? oracle.planned(cluster.name, commit, moves) : undefined;
    job.log(`plans ${place} at ${commit.slice(0, 7)} for ${note ?? "the apply"}: ${moves.map(describe).join("; ")}`);
    const blank = !cloud.written.has(place);
    return succeeded({
      kind: "planned" as const,
      changes: moves.map((move) => changeOf(addressOf(move.key), move)),
      drift: [],
      outputs: [],
      hooks: [],
      notes: note && moves.length > 0 ? [note] : [],
      pins: { tofu: "1.11.5" },
      ...(!blank && { identity: `lineage of ${place}` }),
      blank,
    });
  }

  /** The tool is a process of its own, which outlives the action unless the machine goes too. */
  async function apply(signal: AbortSignal, onChange: OnChange): Promise<ApplyReport> {
    const { machine } = job;
    const report: ApplyReport = { outcome: succeeded(undefined), started: [], completed: [], killed: false };
    const step = <T>(effect: () => T) => scheduler.call(machine, `engine: apply ${place}`, effect);
    const stop = AbortSignal.any([signal, machine.orphaned.signal]);
    const tell: OnChange = (...news) => job.dead || onChange(...news);
    oracle.beginsApply(job, cluster.name, commit, plannedAt);
    if (cloud.jammed.has(place)) report.outcome = failed(JAMMED);
    machine.applying.add(place);
    for (const move of moves) {
      if (!report.outcome.ok) break;
      const address = addressOf(move.key);
      const takes = await step(() => {
        oracle.starts(job, commit, move);
        report.started.push(address);
        if (move.action === "replace") cloud.objects.delete(move.key);
        return random.between(1, random.chance(odds.flake / 3) ? 200 : 20) * SECOND;
      });
      tell(address, "started");
      await scheduler.clockOf(machine).sleep(takes, stop);
      const error = await step(() => finish(move, stop.aborted));
      tell(address, error ? "failed" : "completed");
      if (error) report.outcome = failed({ ...error, address });
      else report.completed.push(address);
    }
    await step(() => {
      machine.applying.delete(place);
      oracle.endsApply(job, cluster.name);
      if (!report.outcome.ok)
        world.people.mayUndo(moves.filter(({ key }) => report.completed.includes(addressOf(key))));
    });
    return report;
  }

  function finish(move: Move, halted: boolean): Diagnostic | undefined {
    const { key, action, after } = move;
    const error = halted ? HALTED : random.chance(odds.flake) ? random.pick([FLAKE, FLAKE, REFUSAL]) : undefined;
    job.log(`${error ? `FAILS (${error.summary}) to` : "DOES"} ${describe(move)}`);
    const live = cloud.objects.get(key);
    if (action === "create" || action === "replace") {
      if (!error || random.chance(0.5)) cloud.create(key, after!, error !== undefined);
    } else if (!error && action === "delete") cloud.objects.delete(key);
    else if (!error && live) cloud.objects.set(key, { ...live, ...after });
    if (destroying && cloud.movesFor(place, {}).length === 0) cloud.written.delete(place);
    if (!error) oracle.completes(job, commit, move);
    return error;
  }

  return {
    init: () => call("init", () => succeeded(undefined)),
    async plan(request, { signal }) {
      const outcome = await call("plan", () => plan(request));
      await job.clock.sleep((1 + (scheduler.now % 15)) * SECOND, signal);
      return signal.aborted ? failed(HALTED) : outcome;
    },
    async apply({ signal }, onChange) {
      await call("start", () => void job.machine.reports.set(place, apply(signal, onChange)));
      const report = await job.machine.reports.get(place)!;
      return call("exit", () => report);
    },
    recoverApply: async () =>
      (await job.machine.reports.get(place)) ?? { outcome: failed(HALTED), started: [], completed: [], killed: false },
    outputs: () => call("outputs", () => succeeded({})),
    unlock: () => call("unlock", () => succeeded(void cloud.jammed.delete(place))),
    untaint: (address) =>
      call("untaint", () => {
        const key = `${place}/${address.split(".")[1]}`;
        const { tainted, ...live } = cloud.objects.get(key) ?? {};
        if (tainted) cloud.objects.set(key, live);
        return succeeded(undefined);
      }),
  };
}
