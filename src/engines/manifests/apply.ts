import pLimit from "p-limit";
import { CONCURRENCY, identityOf, unhurried } from "../../kube/client.ts";
import { diagnosticsOf, Failure } from "../../kube/failure.ts";
import { addressOf, definedBy, type KubeObject } from "../../kube/object.ts";
import { awaitReady } from "../../kube/wait.ts";
import type { Diagnostic } from "../../model/diagnostic.ts";
import { Problem } from "../../model/problem.ts";
import { systemClock } from "../../system/clock.ts";
import type { Declared } from "./declared.ts";
import { CREATING, deleteInventory, markOf, REPLACING, writeInventory, type Entry } from "./inventory.ts";
import { GATES_WAVE, inWaves, waveOf } from "./order.ts";
import type { SavedPlan } from "./plan.ts";
import type { Visit } from "./site.ts";
import { compare, expires, settledAs, type Step } from "./step.ts";
import type { Trail } from "./trail.ts";
import { capped, explain } from "./validate.ts";
import { awaitGone, put, remove } from "./write.ts";

/** API servers take up a new webhook a moment after it is stored, and nothing tells when. */
const WEBHOOK_LAG_MS = 1000;

interface Job extends Visit {
  entries: Map<string, Entry>;
  trail: Trail;
  /** Changes that are complete only once the inventory is stored. */
  onPaper: string[];
}

/** Carries out a plan. At the first failure or an abort it starts nothing more, and lets what is under way end. */
export async function applyPlan(visit: Visit, plan: SavedPlan, trail: Trail): Promise<void> {
  const { client } = visit;
  const { own } = plan.inventories;
  if ((await identityOf(client)) !== plan.planned.identity) {
    const what = "The kubeconfig now leads to another cluster than the one that was planned. Nothing was written.";
    throw new Problem({ what, fix: "Check `kubeconfig` and `setup` in the cluster's spec." });
  }
  if (plan.planned.changes.length === 0) return;
  const job: Job = { ...visit, entries: own.entries, trail, onPaper: [] };
  await announce(job, plan);

  const diagnostics: Diagnostic[] = [];
  const note = (error: unknown) => void diagnostics.push(...diagnosticsOf(error));
  await carryOut(job, plan.steps).catch(note);
  const emptied = plan.request.destroy && own.entries.size === 0;
  await (emptied ? deleteInventory(client, own) : writeInventory(client, own)).then(
    () => job.onPaper.forEach((address) => trail.mark(address, "completed")),
    note,
  );
  if (diagnostics.length > 0) throw new Failure(diagnostics);
}

/** Lists the objects in the inventory before they are touched, so that no death of this process can orphan one. */
async function announce(job: Job, { steps, inventories: { own, former }, rename }: SavedPlan): Promise<void> {
  stopIfAborted(job);
  let changed = false;
  for (const { change, key, ref, live } of steps) {
    const marks = { create: CREATING, replace: REPLACING, update: live && markOf(live) };
    const uid = change.action in marks ? marks[change.action as keyof typeof marks] : undefined;
    if (uid === undefined || job.entries.get(key)?.uid === uid) continue;
    job.entries.set(key, { ref, uid });
    changed = true;
  }
  if (rename) job.trail.mark(rename.address, "started");
  if (changed || rename) await writeInventory(job.client, own);
  if (former) await deleteInventory(job.client, former);
  if (rename) job.trail.mark(rename.address, "completed");
}

async function carryOut(job: Job, steps: Step[]): Promise<void> {
  const waves = inWaves(steps.filter(({ declared }) => declared));
  for (const wave of waves) {
    await each(job, wave, (step) => step.declared && applyOne(job, step, step.declared));
    if (wave !== waves.at(-1)) await takeEffect(job, wave);
  }

  const having = (action: string) => steps.filter(({ change }) => change.action === action);
  await each(job, having("forget"), ({ key, change }) => {
    job.entries.delete(key);
    job.onPaper.push(change.address);
    return undefined;
  });
  for (const wave of inWaves(having("delete")).reverse()) await deleteWave(job, wave);
}

async function applyOne(job: Job, step: Step, declared: Declared): Promise<void> {
  const { action, address } = step.change;
  if (action === "replace") {
    await remove(job, step);
    await awaitGone(job, [step], () => undefined);
  }
  const object = await put(job, step, declared);
  const ref = { ...step.ref, namespace: object.metadata.namespace };
  job.entries.delete(step.key);
  job.entries.set(addressOf(ref), { ref, uid: markOf(object), settled: settledFor(job, declared, object) });
  if (action === "import") job.onPaper.push(address);
  else job.trail.mark(address, "completed");
}

function settledFor({ context }: Job, { object }: Declared, applied: KubeObject): string | undefined {
  if (expires(object)) return settledAs(object);
  const { seen, attributes } = compare(object, applied, context.secrets);
  return attributes.length > 0 ? settledAs(object, seen) : undefined;
}

async function takeEffect({ client, context }: Job, wave: Step[]): Promise<void> {
  const definitions = wave.filter(({ declared }) => declared && definedBy(declared.object)).map(({ ref }) => ref);
  await awaitReady(client, definitions, (reason) => context.print(`Waiting for ${reason}`));
  if (wave.some(({ ref }) => waveOf(ref) === GATES_WAVE)) await systemClock.sleep(WEBHOOK_LAG_MS, client.signal);
}

async function deleteWave(job: Job, wave: Step[]): Promise<void> {
  const asked: Step[] = [];
  const onGone = ({ key, change }: Step) => {
    job.entries.delete(key);
    job.trail.mark(change.address, "completed");
  };
  try {
    await each(job, wave, (step) => remove(job, step).then(() => void asked.push(step)));
  } catch (error) {
    const once = { ...job, client: { ...unhurried(job.client), signal: AbortSignal.abort() } };
    await awaitGone(once, asked, onGone).catch(diagnosticsOf);
    throw error;
  }
  await awaitGone(job, asked, onGone);
}

/** Starts the steps side by side, and throws when all that were started have ended, unless every one was done. */
async function each(job: Job, steps: Step[], act: (step: Step) => Promise<void> | undefined): Promise<void> {
  const diagnostics: Diagnostic[] = [];
  let started = 0;
  await pLimit(CONCURRENCY).map(steps, async (step) => {
    if (diagnostics.length > 0 || job.client.signal.aborted) return;
    started++;
    job.trail.mark(step.change.address, "started");
    try {
      await act(step);
    } catch (error) {
      job.trail.mark(step.change.address, "failed");
      diagnostics.push(...explain(error, step));
    }
  });
  if (diagnostics.length > 0) throw new Failure(capped(diagnostics));
  if (started < steps.length) stopIfAborted(job);
}

function stopIfAborted({ client }: Job): void {
  if (client.signal.aborted)
    throw new Failure([{ summary: "The apply was stopped before its end.", class: "timeout" }]);
}
