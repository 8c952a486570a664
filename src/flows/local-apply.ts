import { interrupted } from "../apply/converge-cluster.ts";
import { takeCustody, type Custody } from "../apply/custody.ts";
import { abandoned, horizonOf } from "../apply/journal.ts";
import { settled } from "../apply/learn.ts";
import { carryOutRename, formerRecord } from "../apply/rename.ts";
import type { Mandate } from "../gate/mandate.ts";
import { carriedOver, layered, pinsOf } from "../gate/pins.ts";
import { protectedIn } from "../gate/protected.ts";
import type { Blocker, Grant } from "../model/approval.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Digest } from "../model/digest.ts";
import type { ClusterRecord, Lock } from "../model/ledger.ts";
import { changesOf, hasFailed, hasWork, type PlanRecord } from "../model/plan.ts";
import { Problem } from "../model/problem.ts";
import { bareResult, hasConverged, type ClusterResult } from "../model/result.ts";
import { inputsAt } from "../plan/edits.ts";
import { knownOf } from "../plan/known.ts";
import { atSite, type Site } from "../plan/site.ts";
import { rulesFor } from "../spec/rules.ts";
import { applyAt, type Applied, type Keeper } from "./apply.ts";
import type { Desk } from "./desk.ts";
import { planHere, type LocalPlan } from "./local-plan.ts";
import { resultOfPlan } from "./plan.ts";
import { othersClaims } from "./twins.ts";

export type Saved = Pick<PlanRecord, "plan" | "inputs" | "seq">;

/** A plan file, or whoever is shown the first plan. `unattended` is `--yes`. */
export type Consent =
  | { kind: "file"; id: string; plans: Saved[] }
  | { kind: "first-plan"; unattended: boolean; confirm(plan: LocalPlan): Promise<boolean> };

export interface Applying {
  consent: Consent;
  allowDestroy: boolean;
  lock: Lock;
  /** Whether the process that holds a lock is known to have ended. */
  isDead(lock: Lock): boolean;
  /** The ledger is the remote's, and open approvals are voided. */
  breakGlass: boolean;
  head: string;
  keeper: Keeper;
}

/** Applies clusters from the working tree, one at a time. One that fails holds back those that come `after` it. */
export async function applyLocally(desk: Desk, clusters: Cluster[], applying: Applying): Promise<ClusterResult[]> {
  const results: ClusterResult[] = [];
  for (const cluster of clusters) {
    const { name } = cluster;
    const after = results
      .filter((one) => cluster.after.includes(one.name) && !hasConverged(one))
      .map((one) => one.name);
    if (after.length > 0)
      results.push(bareResult(name, "blocked", { blockers: [{ kind: "waits-for", cluster: name, after }] }));
    else results.push(await applyOne(desk, cluster, applying).catch((error: unknown) => interrupted(name, error)));
  }
  return results;
}

async function applyOne(desk: Desk, cluster: Cluster, applying: Applying): Promise<ClusterResult> {
  const { host, ledger, root } = desk;
  const { name } = cluster;
  const { consent, lock } = applying;
  if (formerRecord(cluster, await ledger.read())) await carryOutRename(ledger, cluster);
  const books = await ledger.read();
  const former = formerRecord(cluster, books)?.lock;
  if (former) return bareResult(name, "postponed", { postponed: { why: "locked", holder: former.holder } });
  const held = books.cluster(name)?.lock;
  const custody = await takeCustody(ledger, {
    name,
    lock,
    over: held && applying.isDead(held) ? held.token : undefined,
  });
  if ("holder" in custody)
    return bareResult(name, "postponed", { postponed: { why: "locked", holder: custody.holder } });

  const { digest: inputs } = await inputsAt(desk.tree, name);
  let applied: Applied | undefined;
  try {
    if (custody.record.inFlight) await custody.update(`Take over ${name}`, (record) => ({ record: abandoned(record) }));
    const saved = consent.kind === "file" ? consent.plans.find(({ plan }) => plan.cluster === name) : undefined;
    const pins = layered(carriedOver(custody.record.pins), saved ? pinsOf(saved.plan) : {});
    applied = await atSite(
      { host, cluster, root, phase: "apply", pins, known: knownOf(custody.record) },
      async (site) => {
        const grant =
          consent.kind === "file"
            ? fromFile(consent.id, saved, inputs, custody.record)
            : await fromFirstPlan(desk, site, custody, applying);
        return "source" in grant ? carryOut(desk, site, custody, grant, applying) : { result: grant, learnt: {} };
      },
    );
    return applied.result;
  } finally {
    const state = { commit: applying.head, inputs, at: host.clock.now() };
    await custody.release(`Unlock ${name}`, (known) => {
      const record = { ...known, ...applied?.learnt };
      if (!applied || !hasConverged(applied.result)) return { record };
      return { record: { ...settled(record, cluster, state), threads: record.threads } };
    });
  }
}

function fromFile(id: string, saved: Saved | undefined, inputs: Digest, record: ClusterRecord): Grant | ClusterResult {
  const { name: cluster, journal, seq } = record;
  const blocked = (blocker: Blocker) => bareResult(cluster, "blocked", { blockers: [blocker] });
  if (!saved) return blocked({ kind: "not-confirmed", cluster });
  if (hasFailed(saved.plan)) return blocked({ kind: "plan-failed", cluster });
  if (saved.inputs !== inputs) return blocked({ kind: "inputs-changed", cluster });
  if (saved.seq < horizonOf(record)) {
    throw new Problem({
      what: `So much was applied to ${cluster} since the plan file was made that Slipway cannot tell whether it was used.`,
      fix: "Plan again.",
    });
  }
  // A file from another machine counted in another journal.
  const used = journal.find(({ sources }) => sources.includes(id));
  return { source: id, plan: saved.plan, seq: Math.min(saved.seq, used ? used.seq - 1 : seq) };
}

async function fromFirstPlan(
  desk: Desk,
  site: Site,
  custody: Custody,
  applying: Applying,
): Promise<Grant | ClusterResult> {
  const { consent, lock } = applying;
  const planned = await planHere(desk, site, custody.record.seq);
  const { result, record } = planned;
  if (result.result === "failed" || consent.kind === "file") return result;
  const grant = { source: lock.token, plan: record.plan, seq: record.seq };
  const refused = refusals(desk, grant, applying);
  const shown = consent.confirm({ ...planned, result: refused.length > 0 ? { ...result, result: "blocked" } : result });
  if (!(await shown) && hasWork(record.plan) && refused.length === 0) {
    return { ...result, result: "blocked", blockers: [{ kind: "not-confirmed", cluster: result.name }] };
  }
  // Somebody may have taken a long time to answer.
  if (!consent.unattended) for (const run of site.stages) run.changed();
  return grant;
}

function refusals({ policy }: Desk, { plan }: Grant, { allowDestroy }: Applying): Blocker[] {
  const { cluster } = plan;
  const guarded = protectedIn(changesOf(plan), rulesFor(policy, cluster, []));
  const blockers = plan.objections.map((finding): Blocker => ({ kind: "objection", cluster, finding }));
  if (guarded.addresses.length > 0 && !allowDestroy)
    blockers.push({ kind: "needs-allow-destroy", cluster, ...guarded });
  return blockers;
}

async function carryOut(desk: Desk, site: Site, custody: Custody, grant: Grant, applying: Applying): Promise<Applied> {
  const { name } = site.cluster;
  const protection = rulesFor(desk.policy, name, []);
  const blockers = [...refusals(desk, grant, applying), ...(await unpushedState(site, custody.record))];
  if (blockers.length > 0) {
    const tried = Object.fromEntries(site.stages.map(({ stage, attempts }) => [stage.name, attempts]));
    return { result: { ...resultOfPlan(grant.plan, protection, tried), result: "blocked", blockers }, learnt: {} };
  }
  // Whoever runs this command is the person that an apply which was killed has been waiting for.
  if (custody.record.needsPerson) {
    await custody.update(`Take over ${name}`, (record) => ({ record: { ...record, needsPerson: undefined } }));
  }
  if (applying.breakGlass && applying.lock.holder.kind === "person") {
    await custody.update(`${applying.lock.holder.name} broke the glass on ${name}`, (record) => ({
      record: { ...record, seq: record.seq + 1, voidBefore: record.seq + 1 },
    }));
  }
  const mandate: Mandate = { grants: [grant], blockers: [], protection, untaint: [] };
  const claims = await othersClaims(desk.tree, name, await desk.ledger.read());
  return applyAt(site, custody, { authorize: () => Promise.resolve(mandate), claims }, applying.keeper);
}

/** State that could not be saved is never retried over. The engine's copy of it says that nobody has pushed it yet. */
async function unpushedState({ host, root, cluster }: Site, { needsPerson }: ClusterRecord): Promise<Blocker[]> {
  for (const { engine } of needsPerson?.why === "unsaved-state" ? cluster.stages : []) {
    const left = engine.kind === "terraform" && (await host.disk.read(`${root}/${engine.dir}/errored.tfstate`));
    if (left && needsPerson) return [{ kind: "needs-unlock", cluster: cluster.name, ...needsPerson }];
  }
  return [];
}
