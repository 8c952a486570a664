import { changeOf, creationOf, fieldsOf, learnSecrets } from "../../kube/changes.ts";
import { identityOf } from "../../kube/client.ts";
import { Failure } from "../../kube/failure.ts";
import { readLive } from "../../kube/live.ts";
import { typeOf, type KubeObject } from "../../kube/object.ts";
import { attributesBetween, type Change } from "../../model/change.ts";
import type { StagePlanRequest } from "../../model/engine.ts";
import type { PlannedStage } from "../../model/plan.ts";
import { Problem } from "../../model/problem.ts";
import type { Secrets } from "../../model/secrets.ts";
import { sameValue } from "../../model/value.ts";
import { locate, type Declared } from "./declared.ts";
import {
  addressOfInventory,
  CREATING,
  markOf,
  readInventories,
  REPLACING,
  type Entry,
  type Inventories,
} from "./inventory.ts";
import { claimsOfOthers, type Claim } from "./neighbours.ts";
import { driftIn, notesOn, type Remarked } from "./notes.ts";
import { inWaves, withDependencies } from "./order.ts";
import { isOurs, removals, type Stale } from "./prune.ts";
import type { Visit } from "./site.ts";
import type { Written } from "./source.ts";
import { compare, expires, isManaged, settledAs, type Step } from "./step.ts";
import { validate, type Checked } from "./validate.ts";
import { versionOf } from "./versions.ts";

export interface SavedPlan {
  planned: PlannedStage;
  request: StagePlanRequest;
  declared: Declared[];
  steps: Step[];
  /** The stage's own entries are those to keep: what is gone is left out. */
  inventories: Inventories;
  /** The change of the inventory's name, after the cluster's. */
  rename?: Change;
}

export async function makePlan(visit: Visit, written: Written[], request: StagePlanRequest): Promise<SavedPlan> {
  const { client, context, settings } = visit;
  const [identity, inventories, declared] = await Promise.all([
    identityOf(client),
    readInventories(client, context),
    locate(written, visit),
  ]);
  const { own, former, others } = inventories;
  const { lives, stale } = await survey(visit, declared, own.entries);

  const replace = new Set(request.replace);
  const drafts = declared.flatMap((one, index) => {
    const found = { live: lives[index], entry: own.entries.get(one.key), replace: replace.has(one.address) };
    return draft(one, found, context.secrets) ?? [];
  });
  const shares = drafts.some(({ key }) => others.some(({ entries }) => entries.has(key)));
  const contested = stale.length > 0 || shares;
  const asks = contested || (request.followsChanges && drafts.length > 0);
  const claims = asks ? await claimsOfOthers(visit, others, !contested) : new Map<string, Claim>();
  refuseQuarrels(drafts, claims, context.secrets);
  const prune = settings.prune || request.destroy;
  const all = [
    ...drafts.filter((step) => !isLeftToEarlier(step, claims)),
    ...removals(stale, { staying: declared.map(({ ref }) => ref), claims, prune }),
  ];

  const chosen = request.only ? withDependencies(all, request.only) : all;
  const steps = (await validate(visit, chosen, declared, request.followsChanges ?? false)).flatMap((step) => {
    const claim = step.declared ? claims.get(step.key) : undefined;
    const sharedWith = claim?.earlier === undefined ? claim?.by : undefined;
    return conclude({ ...step, sharedWith }, own.entries.get(step.key), context.secrets) ?? [];
  });

  const rename: Change | undefined = former && {
    address: addressOfInventory(own),
    movedFrom: addressOfInventory(former),
    type: "ConfigMap",
    action: "move",
    attributes: [],
  };
  const ordered = [
    ...inWaves(steps.filter((step) => step.declared)),
    ...inWaves(steps.filter((step) => !step.declared)).reverse(),
  ].flat();
  const wasApplied = (key: string) => ![CREATING, REPLACING, undefined].includes(own.entries.get(key)?.uid);
  const planned: PlannedStage = {
    kind: "planned",
    changes: [...(rename ? [rename] : []), ...ordered.map(({ change }) => change)],
    drift: driftIn(steps, own, wasApplied),
    outputs: [],
    hooks: [],
    notes: notesOn(steps, own, client.warnings),
    pins: {},
    identity,
    addresses: [...declared.map(({ address }) => address), ...stale.map(({ key }) => key)],
    versions: [
      ...declared.flatMap(({ address, ref, object }, index) => versionOf(address, ref, lives[index], object)),
      ...stale.flatMap(({ key, ref, live }) => versionOf(key, ref, live)),
    ],
    blank: !own.stored && !former,
  };
  return { planned, request, declared, steps: ordered, inventories, rename };
}

/** Reads what is declared and what was. It brings the entries up to date, for the next apply to store. */
async function survey({ client, discovery, context }: Visit, declared: Declared[], entries: Map<string, Entry>) {
  const keys = new Set(declared.map(({ key }) => key));
  const left = [...entries].filter(([key]) => !keys.has(key));
  const refs = [...declared.map(({ ref }) => ref), ...left.map(([, { ref }]) => ref)];
  const lives = await readLive(client, refs, discovery);

  for (const [index, { key, ref, object }] of declared.entries()) {
    const [live, entry] = [lives[index], entries.get(key)];
    if (!live || !entry) continue;
    const made = () => isManaged(live) || compare(object, live, context.secrets).attributes.length === 0;
    if (entry.uid === CREATING ? made() : isOurs(entry, live)) entries.set(key, { ...entry, ref, uid: markOf(live) });
  }
  const stale = left.flatMap(([key, entry], index): Stale[] => {
    const live = lives[declared.length + index];
    if (live && isOurs(entry, live)) return [{ key, ref: { ...entry.ref, apiVersion: live.apiVersion }, live }];
    entries.delete(key);
    return [];
  });
  for (const { live } of stale) learnSecrets(live, context.secrets);
  return { lives, stale };
}

/** What a declared object seems to need, before the server is asked. */
function draft(
  declared: Declared,
  { live, entry, replace }: { live?: KubeObject; entry?: Entry; replace: boolean },
  secrets: Secrets,
): Step | undefined {
  const { object, address, key, ref } = declared;
  const step = (change: Change): Step => ({ change, key, ref, declared, live });
  if (!live) {
    const hasRun = !replace && expires(object) && entry?.settled === settledAs(object);
    return hasRun ? undefined : step(creationOf(address, object, secrets));
  }

  const { seen, attributes } = compare(object, live, secrets);
  if (attributes.length > 0) learnSecrets({ ...object, data: seen.data }, secrets);
  if (replace) {
    refuseCascade(declared);
    const [before, after] = [fieldsOf(object, seen, secrets), fieldsOf(object, object, secrets)];
    const whole = attributesBetween(before, after, { keepUnchanged: true });
    return step({ ...changeOf({ address, ref, live }, "replace", whole), cause: "request" });
  }
  if (live.metadata.deletionTimestamp) {
    const summary = `${address} is being deleted, and cannot be applied until it is gone.`;
    const fix = `If it stays, look at its finalizers: ${live.metadata.finalizers?.join(", ") ?? "it has none"}.`;
    throw new Failure([{ summary, fix, address, at: declared.at, class: "transient" }]);
  }
  const settled =
    attributes.length === 0 || (entry?.settled !== undefined && entry.settled === settledAs(object, seen));
  if (settled && entry?.uid === markOf(live)) return undefined;
  return step(changeOf({ address, ref, live }, "update", attributes));
}

/** What a step comes to, now that the dry run has dropped the differences that are none. */
function conclude(step: Checked & Remarked, entry: Entry | undefined, secrets: Secrets): Remarked | undefined {
  const { change, declared, live } = step;
  if (change.action !== "update" || !declared || !live) return step;
  // It was to be created, and a controller made it first, as it does a new namespace's default ServiceAccount.
  if (entry?.uid === CREATING && !isManaged(live) && !step.conflicts?.length) {
    return { ...step, change: creationOf(change.address, declared.object, secrets), force: false };
  }
  if (change.attributes.length > 0) return step;
  return entry?.uid === markOf(live) ? undefined : { ...step, change: { ...change, action: "import" } };
}

function refuseCascade({ ref, address, at }: Declared): void {
  if (!/^(?:Namespace|CustomResourceDefinition)$/.test(typeOf(ref))) return;
  const what = `Replacing ${address} would delete objects that the plan does not show.`;
  throw new Problem({ at, what, fix: "Remove it in one change, and add it again in the next." });
}

/** Of two stages that declare one object, the first applies it. The second would find its approved change gone. */
function isLeftToEarlier({ key, change }: Step, claims: Map<string, Claim>): boolean {
  const claim = claims.get(key);
  return change.action !== "replace" && Boolean(claim?.declared && claim.earlier);
}

/** Two stages may share an object, such as a Namespace, only if they want the same of it. */
function refuseQuarrels(steps: Step[], claims: Map<string, Claim>, secrets: Secrets): void {
  const findings = steps.flatMap(({ key, declared }) => {
    const { by, declared: theirs } = claims.get(key) ?? {};
    const fields = ({ object }: Declared) => fieldsOf(object, object, secrets);
    if (!declared || !theirs || sameValue(fields(declared), fields(theirs))) return [];
    const what = `${key} is declared twice, and differently: at ${declared.where}, and by ${by} at ${theirs.where}.`;
    return [{ at: declared.at, what, fix: "Declare it in one stage only." }];
  });
  if (findings.length > 0) throw new Problem(findings);
}
