import { failed, succeeded, type Diagnostic } from "../../src/model/diagnostic.ts";
import type { ApplyReport, Engine, OnChange, StagePlanRequest, StageContext } from "../../src/model/engine.ts";
import { ABSENT, valueOf } from "../../src/model/value.ts";
import { toEngineChange, describe, outputIn, PHASED, toScriptChange, type ObjectChange } from "./cloud.ts";
import type { Deed } from "./outcomes.ts";
import { filesOfPreview, isPreview } from "./preview-oracle.ts";
import type { Job } from "./runner.ts";
import { SECOND } from "./scheduler.ts";
import { READING_STAGE, SCRIPT_STAGE } from "./specs.ts";
import type { World } from "./world.ts";

const TRANSIENT_ERROR: Diagnostic = { summary: "503 Service Unavailable", class: "transient" };
const PERMANENT_ERROR: Diagnostic = { summary: "Quota exceeded", class: "permanent" };
const HALTED: Diagnostic = { summary: "execution halted", class: "permanent" };
const NO_STATE: Diagnostic = { summary: "Unable to find remote state", class: "permanent" };
const STATE_LOCKED: Diagnostic = { summary: "Error acquiring the state lock", class: "needs-person" };

/** An engine that plans the checkout's files against the cloud, and that is slow and fails as the odds say. */
export function createEngine(world: World, job: Job, { cluster, stage, root, phase, secrets }: StageContext): Engine {
  const { cloud, git, random, odds, scheduler } = world;
  const inPreview = isPreview(cluster.name);
  const oracle = inPreview ? world.previews.oracle : world.oracle;
  // A rename changes nothing in the cloud.
  const firstName = cluster.renamedFrom ?? cluster.name;
  const stagePath = `${firstName}/${stage.name}`;
  const hasOutput =
    (world.upstream !== undefined && stagePath === "aa/infra") ||
    cluster.stages.some(
      ({ engine }) =>
        "varsFrom" in engine && !engine.varsFrom.label?.cluster && engine.varsFrom.label?.stage === stage.name,
    );
  const commit = job.machine.checkouts.get(root)!;
  const call = <T>(label: string, effect: () => T) => job.call(`engine: ${label} ${stagePath}`, effect);
  const addressOf = (key: string) => cloud.addressOf(key);
  const log = world.outcomes.logOf(secrets, { job, cluster: firstName, commit, isApply: phase === "apply" });
  const isScript = stagePath === SCRIPT_STAGE;
  let destroying = false;
  let changes: ObjectChange[] = [];
  let output: string | undefined;
  let plannedAt = 0;

  function plan({ replace, only, destroy, vars, given }: StagePlanRequest) {
    if (phase === "apply" && !job.post) oracle.onCodeRun(job, firstName, commit, destroy);
    if (phase === "apply" && !job.post && !inPreview) world.reservations.onCodeRun(job, firstName, commit);
    if (phase === "apply" && !job.post) world.timing.onCodeRun(job, firstName, commit);
    if (phase === "apply") job.machine.reports.delete(stagePath);
    if (random.chance(odds.cloudError / 4)) return failed(random.chance(0.7) ? TRANSIENT_ERROR : PERMANENT_ERROR);
    if (world.upstream === "remote state" && stagePath === READING_STAGE && !destroy) {
      vars = { label: given?.aa?.size.value ?? cloud.outputs.get("aa/infra") };
      if (vars.label === undefined) return failed(NO_STATE);
    }
    destroying = destroy;
    const files = inPreview ? filesOfPreview(git.get(commit).files, firstName) : git.get(commit).files;
    const parts = cloud.plan(stagePath, destroy ? {} : files, isScript ? [] : replace, vars);
    const whole = isScript && parts.length > 0 ? [toScriptChange(stagePath, parts, destroy)] : parts;
    changes = whole.filter(({ key }) => only?.includes(addressOf(key)) ?? true);
    log.planned.set(stagePath, whole);
    log.targeted.set(stagePath, changes);
    for (const deed of log.applies.flat())
      if (deed.change.key.startsWith(stagePath)) deed.settled ||= !whole.some(({ key }) => key === deed.change.key);
    plannedAt = scheduler.now;
    const stored = cloud.outputs.get(stagePath);
    output = only ? stored : hasOutput && !destroy ? outputIn(files, stagePath) : undefined;
    const [before, after] = [stored, output].map((value) => (value === undefined ? ABSENT : valueOf(value)));
    const blank = !isScript && !cloud.written.has(stagePath);
    const createsCluster = changes.some(
      ({ key, action }) =>
        stage.name === cluster.stages[0].name &&
        ["create", "replace"].includes(action) &&
        (blank || addressOf(key).startsWith(PHASED.core)),
    );
    const note = phase === "plan" || job.cli ? oracle.onPlan(firstName, commit, changes, createsCluster) : undefined;
    if (phase === "plan" && !only)
      world.planRules.onPlan(job, stagePath, commit, { changes, changesOutput: stored !== output });
    job.log(
      `plans ${stagePath} at ${commit.slice(0, 7)} for ${note ?? "the apply"}: ${changes.map(describe).join("; ")}`,
    );
    return succeeded({
      kind: "planned" as const,
      changes: changes.map((change) => toEngineChange(addressOf(change.key), change)),
      addresses: isScript ? undefined : world.parts.addressesIn(stagePath),
      drift: [],
      outputs: stored === output ? [] : [{ path: ["size"], before, after, forces: false }],
      outputValues: output === undefined ? {} : { size: { value: output, sensitive: false } },
      hooks: [],
      notes: note && (changes.length > 0 || inPreview) ? [note] : [],
      pins: isScript ? {} : { tofu: "1.11.5" },
      ...(!blank && !isScript && { identity: `lineage of ${stagePath}` }),
      blank,
    });
  }

  /** The tool is a process of its own, which outlives the action unless the machine goes too. */
  async function apply(signal: AbortSignal, onChange: OnChange): Promise<ApplyReport> {
    const { machine } = job;
    const report: ApplyReport = { outcome: succeeded(undefined), started: [], completed: [], killed: false };
    const step = <T>(effect: () => T) => scheduler.call(machine, `engine: apply ${stagePath}`, effect);
    const stop = AbortSignal.any([signal, machine.orphaned.signal]);
    const tell: OnChange = (...news) => job.dead || onChange(...news);
    const deeds: Deed[] = [];
    log.applies.push(deeds);
    oracle.onApplyStart(job, firstName, commit, plannedAt);
    if (cloud.lockedStates.has(stagePath)) report.outcome = failed(STATE_LOCKED);
    machine.applying.add(stagePath);
    for (const change of changes) {
      if (!report.outcome.ok) break;
      const address = addressOf(change.key);
      const deed: Deed = { change };
      const takes = await step(() => {
        world.reservations.onChangeStart(job, commit, change);
        oracle.onChangeStart(job, commit, change);
        deeds.push(deed);
        report.started.push(address);
        if (change.action === "replace") cloud.objects.delete(change.key);
        return random.between(1, random.chance(odds.cloudError / 3) ? 200 : 20) * SECOND;
      });
      tell(address, "started");
      await scheduler.clockOf(machine).sleep(takes, stop);
      const error = await step(() => finish(deed, stop.aborted));
      tell(address, error ? "failed" : "completed");
      if (!error) report.completed.push(address);
      else {
        report.outcome = failed({ ...error, address });
        const oldObject = change.action === "replace" ? "destroyed" : undefined;
        report.unfinished = { [address]: { outcome: deed.ending, oldObject } };
      }
    }
    await step(() => {
      machine.applying.delete(stagePath);
      oracle.onApplyEnd(job, firstName);
      if (!report.outcome.ok)
        world.operator.mayUndo(changes.filter(({ key }) => report.completed.includes(addressOf(key))));
      else if (output === undefined) cloud.outputs.delete(stagePath);
      else cloud.outputs.set(stagePath, output);
    });
    return report;
  }

  /** A script stops at the first of its parts that fails. */
  function finish(deed: Deed, halted: boolean): Diagnostic | undefined {
    const { change } = deed;
    let error: Diagnostic | undefined;
    for (const part of change.script?.parts ?? [change]) error ??= changeObject(part, halted);
    const leftTainted = ["create", "replace"].includes(change.action) && cloud.objects.get(change.key)?.tainted;
    deed.ending = !error ? "done" : leftTainted ? "tainted" : "failed";
    if (!error) oracle.onChangeDone(job, commit, change);
    if (!error) world.reservations.onChangeDone(commit, change);
    if (!error) world.timing.onChangeDone(firstName);
    if (!error) world.emergencies.onChangeDone(job, firstName, change);
    if (!error && world.upstream && change.key === `${READING_STAGE}/y` && change.before?.label !== change.after?.label)
      world.count(`did follow an output by ${world.upstream}`);
    return error;
  }

  function changeObject(change: ObjectChange, halted: boolean): Diagnostic | undefined {
    const { key, action, after } = change;
    const error = halted
      ? HALTED
      : random.chance(odds.cloudError)
        ? random.pick([TRANSIENT_ERROR, TRANSIENT_ERROR, PERMANENT_ERROR])
        : undefined;
    job.log(`${error ? `FAILS (${error.summary}) to` : "DOES"} ${describe(change)}`);
    const live = cloud.objects.get(key);
    if (action === "create" || action === "replace") {
      cloud.objects.delete(key);
      if (!error || random.chance(0.5)) cloud.create(key, after!, error !== undefined);
    } else if (!error && action === "delete") cloud.objects.delete(key);
    else if (!error && live) cloud.objects.set(key, { ...live, ...after });
    if (destroying && cloud.plan(stagePath, {}).length === 0) cloud.written.delete(stagePath);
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
      await call("start", () => void job.machine.reports.set(stagePath, apply(signal, onChange)));
      const report = await job.machine.reports.get(stagePath)!;
      return call("exit", () => report);
    },
    recoverApply: async () =>
      (await job.machine.reports.get(stagePath)) ?? {
        outcome: failed(HALTED),
        started: [],
        completed: [],
        killed: false,
      },
    outputs: () =>
      call("outputs", () => {
        const value = cloud.outputs.get(stagePath);
        return succeeded(value === undefined ? {} : { size: { value, sensitive: false } });
      }),
    unlock: () => call("unlock", () => succeeded(void cloud.lockedStates.delete(stagePath))),
    untaint: (address) =>
      call("untaint", () => {
        const key = `${stagePath}/${address.split(".")[1]}`;
        const { tainted, ...live } = cloud.objects.get(key) ?? {};
        if (tainted) cloud.objects.set(key, live);
        return succeeded(undefined);
      }),
  };
}
