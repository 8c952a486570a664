import { buildObjectCreation } from "../../kube/changes.ts";
import type { KubeClient } from "../../kube/client.ts";
import { ApiDiscovery } from "../../kube/discovery.ts";
import { KubeError, permanentError } from "../../kube/errors.ts";
import { fetchClusterUid } from "../../kube/identity.ts";
import { kindDefinedBy, qualifiedKind, type KubeObject } from "../../kube/object.ts";
import type { Change } from "../../model/change.ts";
import type { PlannedStage } from "../../model/plan.ts";
import type { HelmCli } from "./cli.ts";
import { findDroppedFields, type DroppedFields } from "./dropped-fields.ts";
import { explainForeignObjects } from "./foreign-objects.ts";
import {
  CHART_LABEL,
  fetchReleaseHistory,
  isReleaseStuck,
  stuckReleaseError,
  type ReleaseHistory,
  type ReleaseRevision,
} from "./history.ts";
import {
  belongsToRelease,
  createObjectLocator,
  hasKeepPolicy,
  type LocatedObject,
  type ObjectLocator,
} from "./locate.ts";
import { crdNotes, historyNotes, NO_LOOKUP_NOTE, ownershipNotes, volatileNotes } from "./notes.ts";
import { diffObject, diffRemovedObjects, planCreation, planRemoval, type ObjectDiff } from "./object-diff.ts";
import { diffRelease, listHooksRunBy, releaseTarget } from "./release-diff.ts";
import { releaseArgs, renderForCluster, renderOffline, type ReleaseInputs, type RenderPair } from "./render.ts";
import { EMPTY_RENDER, type RenderedChart } from "./rendered-objects.ts";
import type { HelmStage } from "./stage.ts";
import { isSecretLabel } from "./values.ts";
import { listVolatilePaths, toDesiredObjects, type DesiredObject } from "./volatile.ts";

export interface HelmPlan {
  planned: PlannedStage;
  /** Helm's arguments. Undefined when there is nothing to do. */
  command?: string[];
  historyVersion: string;
  /** Objects that a failed revision created, and that Helm would never delete. */
  leftovers: LocatedObject[];
  dropped: DroppedFields[];
  /** Helm applies this release server-side. */
  serverSide: boolean;
  /** The release's objects once the plan is applied. */
  rendering: RenderedChart;
  /** By address, for the policy's checks. */
  live: Map<string, KubeObject | undefined>;
  wanted: Map<string, KubeObject>;
}

/** `followsChanges`: an earlier stage has unapplied changes, which may add kinds that the cluster lacks. */
export async function planRelease(
  inputs: ReleaseInputs,
  client: KubeClient,
  followsChanges: boolean,
): Promise<HelmPlan> {
  const { helm, chart, values } = inputs;
  const { secrets } = helm.context;
  const [identity, history] = await Promise.all([
    fetchClusterUid(client),
    fetchReleaseHistory(helm, client, helm.attempt, values.secretLabels),
  ]);
  const { base, last } = history;
  if (last && isReleaseStuck(last) && helm.context.phase === "apply") throw stuckReleaseError(helm, last);

  const renders = await renderForCluster(inputs, client, history).catch((error: unknown) =>
    explainForeignObjects(error, inputs, client, history),
  );
  const unserved = await findUnservedKinds(client, renders, Boolean(base));
  if (unserved && !followsChanges) {
    const fix = "Install its CRD in an earlier stage, or check the chart against this version of Kubernetes.";
    throw permanentError(`The cluster does not serve ${unserved}.`, fix);
  }
  const locate = createObjectLocator(helm, client, [...renders.crds, ...renders.desired.objects]);
  const located = await locate(renders.desired.objects);
  const desired = toDesiredObjects(located, renders.second.objects, secrets);
  const objectsOf = async (revision?: ReleaseRevision) =>
    new Map((await locate(revision?.rendering.objects ?? [])).map((one) => [one.address, one]));
  const deployed = await objectsOf(base);
  const serverSide = helm.major >= 4 && (!base || last?.json.apply_method === "ssa");
  const revisions = { deployed, failed: await objectsOf(last === base ? undefined : last), serverSide };
  const dropped = await findDroppedFields(client, desired, revisions);
  const diffOptions = { secrets, serverSide, resuming: last?.status !== "deployed" };
  const crds = await locate(renders.crds);
  const namespace = base ? [] : await planNamespace(helm, client, desired);
  const leftovers = await findLeftovers(helm, locate, history, [...located, ...deployed.values()]);

  const release = diffRelease(inputs, renders, history);
  const diffs: ObjectDiff[] = [
    release,
    ...desired.map((one) => diffObject(one, deployed.get(one.address), dropped.get(one.address), diffOptions)),
    ...diffRemovedObjects(deployed, located, desired, renders),
  ];
  const volatile = listVolatilePaths(desired, renders, helm);
  // An edit to a value that differs on every render shows in no diff, so compare the chart's digest.
  const hiddenEdit = volatile.length > 0 && (base?.labels[CHART_LABEL] ?? chart.digest) !== chart.digest;
  const runsHelm = hiddenEdit || diffs.some(({ forcesUpgrade }) => forcesUpgrade);
  const newCrds = base
    ? []
    : crds.filter(({ live }) => !live).map(({ address, object }) => buildObjectCreation(address, object, secrets));
  const changes = runsHelm
    ? [...diffs.flatMap(({ change }) => change ?? []), ...namespace, ...newCrds, ...leftovers.flatMap(planRemoval)]
    : [];

  // `upgrade --install` would treat a failed first install as an upgrade, and skip its install hooks.
  const command = [
    ...(base ? ["upgrade", "--reset-values"] : ["install", "--replace"]),
    ...releaseArgs(inputs),
    `--labels=${buildReleaseLabels(inputs, history).join()}`,
    ...(namespace.length > 0 ? ["--create-namespace"] : []),
    // This reverts outside edits. The plan shows the values that it overwrites.
    ...(serverSide ? ["--force-conflicts"] : []),
  ];
  const notes = [
    ...historyNotes(helm, history),
    ...(runsHelm ? [...volatileNotes(volatile), ...ownershipNotes([...dropped.values()], revisions)] : []),
    ...(base ? crdNotes(crds, helm) : []),
    ...(unserved
      ? [`The cluster does not serve ${unserved} yet. Unless an earlier stage adds that, the apply fails.`]
      : []),
    ...(renders.withoutLookup ? [NO_LOOKUP_NOTE] : []),
  ];
  const planned: PlannedStage = {
    kind: "planned",
    changes,
    drift: diffs.flatMap(({ drift }) => drift ?? []),
    outputs: [],
    hooks: runsHelm ? listHooksRunBy(renders.desired.hooks, base ? "upgrade" : "install") : [],
    notes,
    pins: { helm: helm.version, ...chart.pins },
    identity,
    addresses: [release.change.address, ...desired.map(({ address }) => address)],
    blank: !last,
  };
  const rendering = runsHelm || !base ? renders.desired : base.rendering;
  return {
    planned,
    command: runsHelm ? command : undefined,
    historyVersion: history.historyVersion,
    leftovers,
    dropped: [...dropped.values()].filter(({ removals, left }) => removals.length + left.length > 0),
    serverSide,
    rendering,
    live: liveByAddress([...deployed.values(), ...leftovers, ...located]),
    wanted: new Map([
      ...namespace.map(({ address }) => [address, namespaceOf(helm)] as const),
      ...[...crds, ...located].map(({ address, object }) => [address, object] as const),
    ]),
  };
}

function liveByAddress(objects: LocatedObject[]): HelmPlan["live"] {
  return new Map(objects.map(({ address, live }) => [address, live]));
}

function namespaceOf({ settings }: Pick<HelmStage, "settings">): KubeObject {
  return { apiVersion: "v1", kind: "Namespace", metadata: { name: settings.namespace } };
}

/** Needs neither the chart nor its values: Helm's record of the release lists what is deleted. */
export async function planUninstall(helm: HelmCli, client: KubeClient): Promise<HelmPlan> {
  const [identity, history] = await Promise.all([
    fetchClusterUid(client),
    fetchReleaseHistory(helm, client, helm.attempt),
  ]);
  const { last, base, historyVersion } = history;
  const needsUnlock = last && isReleaseStuck(last) && last.status !== "uninstalling";
  if (needsUnlock && helm.context.phase === "apply") throw stuckReleaseError(helm, last);
  const locate = createObjectLocator(helm, client);
  const objects = await locate(last?.rendering.objects ?? []);
  // Helm deletes what the last revision lists, even if that revision failed.
  const leftovers = await findLeftovers(helm, locate, { last: base, base: last, historyVersion }, objects);
  const release: Change[] = last ? [{ ...releaseTarget(helm), action: "delete", attributes: [] }] : [];
  const changes = [...release, ...[...objects, ...leftovers].flatMap(planRemoval)];
  const planned: PlannedStage = {
    kind: "planned",
    changes,
    drift: [],
    outputs: [],
    hooks: listHooksRunBy(last?.rendering.hooks ?? [], "delete"),
    notes: [
      ...(needsUnlock ? historyNotes(helm, history) : []),
      ...(last ? ["Helm leaves the namespace, and the CRDs from the chart's crds/ folder, in place."] : []),
    ],
    pins: { helm: helm.version },
    identity,
    addresses: changes.map(({ address }) => address),
    blank: !last,
  };
  const command = ["uninstall", helm.settings.release, `--namespace=${helm.settings.namespace}`, "--wait"];
  const live = liveByAddress([...objects, ...leftovers]);
  return {
    planned,
    command: last && command,
    historyVersion,
    leftovers,
    dropped: [],
    serverSide: false,
    rendering: EMPTY_RENDER,
    live,
    wanted: new Map(),
  };
}

export async function previewRelease(inputs: ReleaseInputs): Promise<Pick<PlannedStage, "changes" | "pins">> {
  const { helm, chart } = inputs;
  const renders = await renderOffline(inputs);
  const withCrds = ({ objects }: RenderedChart) => [...renders.crds, ...objects];
  const located = await createObjectLocator(helm, undefined, withCrds(renders.desired))(withCrds(renders.desired));
  const objects = toDesiredObjects(located, withCrds(renders.second), helm.context.secrets).map(planCreation);
  const { change } = diffRelease(inputs, renders, { historyVersion: "" });
  return { changes: [change, ...objects], pins: { helm: helm.version, ...chart.pins } };
}

/** An upgrade inherits the previous revision's labels, except those that it sets to null. */
function buildReleaseLabels({ chart, values }: ReleaseInputs, { base, last }: ReleaseHistory): string[] {
  const gone = Object.keys((base && last?.labels) ?? {}).filter(
    (name) => isSecretLabel(name) && !values.secretLabels.includes(name),
  );
  return [
    `${CHART_LABEL}=${chart.digest}`,
    ...values.secretLabels.map((label) => `${label}=true`),
    ...gone.map((label) => `${label}=null`),
  ];
}

/** The objects of `last` that exist, and are not among the `known` ones that Helm will handle. */
async function findLeftovers(
  stage: HelmStage,
  locate: ObjectLocator,
  { last, base }: ReleaseHistory,
  known: LocatedObject[],
): Promise<LocatedObject[]> {
  if (!last || last === base) return [];
  const addresses = new Set(known.map(({ address }) => address));
  const objects = await locate(last.rendering.objects);
  return objects.filter((one) => !addresses.has(one.address) && belongsToRelease(one, stage) && !hasKeepPolicy(one));
}

async function planNamespace(
  { settings, context }: HelmStage,
  client: KubeClient,
  desired: DesiredObject[],
): Promise<Change[]> {
  const address = `Namespace/${settings.namespace}`;
  const exists = await client.get(`/api/v1/namespaces/${settings.namespace}`).catch((error: unknown) => {
    // A user whose permissions are limited to the namespace may not be allowed to get it.
    if (error instanceof KubeError && error.forbidden) return true;
    throw error;
  });
  return exists || desired.some((one) => one.address === address)
    ? []
    : [buildObjectCreation(address, namespaceOf({ settings }), context.secrets)];
}

/** Helm installs the folder `crds/` first, but only in an install. */
async function findUnservedKinds(client: KubeClient, { desired, crds }: RenderPair, upgrade: boolean): Promise<string> {
  const discovery = new ApiDiscovery(client);
  const incoming = new Set(upgrade ? [] : crds.map(({ object }) => kindDefinedBy(object)));
  const missing = new Set<string>();
  for (const { object } of desired.objects) {
    if (!incoming.has(qualifiedKind(object)) && !(await discovery.resource(object)))
      missing.add(`${object.kind} (${object.apiVersion})`);
  }
  return [...missing].join(", ");
}
