import { creationOf, fieldsOf } from "../../kube/changes.ts";
import { identityOf, type Client } from "../../kube/client.ts";
import { Discovery } from "../../kube/discovery.ts";
import { KubeError } from "../../kube/failure.ts";
import { definedBy, typeOf, type KubeObject } from "../../kube/object.ts";
import { project } from "../../kube/projection.ts";
import type { Change } from "../../model/change.ts";
import type { PlannedStage } from "../../model/plan.ts";
import { mistake, type Helm, type Site } from "./cli.ts";
import { holds, unknownPaths } from "./compare.ts";
import {
  creation,
  isKept,
  isOwned,
  needOf,
  placer,
  removal,
  steadied,
  wantedOf,
  type Need,
  type Place,
  type Placed,
  type Wanted,
} from "./objects.ts";
import { NOTHING, type Piece, type Rendering } from "./pieces.ts";
import { hooksOf, releaseNeed, releaseTarget } from "./release-change.ts";
import { CHART_LABEL, isStuck, readHistory, stuck, stuckWords, type History } from "./release.ts";
import { releaseArgs, renderAgainst, renderWithNoCluster, type Inputs, type Renders } from "./render.ts";
import { isMark } from "./values.ts";

const NAMED_PATHS = 10;
const BLIND =
  "The chart uses kinds that the cluster lacks, so it was rendered with no cluster: `lookup` found nothing.";

export interface SavedPlan {
  planned: PlannedStage;
  /** Helm's arguments. Nothing when there is nothing to do. */
  command?: string[];
  position: string;
  /** What a failed revision made and Helm would never remove. */
  strays: Placed[];
  /** What the release has once the plan is applied. */
  rendering: Rendering;
}

/** `followsChanges`: an earlier stage may yet bring kinds that the cluster lacks. */
export async function planRelease(inputs: Inputs, client: Client, followsChanges: boolean): Promise<SavedPlan> {
  const { helm, chart, values } = inputs;
  const { secrets } = helm.context;
  const [identity, history] = await Promise.all([
    identityOf(client),
    readHistory(helm, client, helm.attempt, values.marks),
  ]);
  const { base, last } = history;
  if (last && isStuck(last) && helm.context.phase === "apply") throw stuck(helm, last);

  const renders = await renderAgainst(inputs, client, history);
  const unserved = await unservedKinds(client, renders, Boolean(base));
  if (unserved && !followsChanges) {
    const fix = "Install its CRD in an earlier stage, or check the chart against this version of Kubernetes.";
    throw mistake(`The cluster does not serve ${unserved}.`, fix);
  }
  const place = placer(helm, client, [...renders.crds, ...renders.wanted.objects]);
  const placed = await place(renders.wanted.objects);
  const wanted = wantedOf(placed, renders.again.objects, secrets);
  const deployed = new Map((await place(base?.rendering.objects ?? [])).map((one) => [one.address, one]));
  const serverSide = helm.major >= 4 && (!base || last?.json.apply_method === "ssa");
  const manner = { secrets, serverSide, resuming: last?.status !== "deployed" };
  const crds = await place(renders.crds);
  const namespace = base ? [] : await missingNamespace(helm, client, wanted);
  const strays = await straysOf(helm, place, history, [...placed, ...deployed.values()]);

  const release = releaseNeed(inputs, renders, history);
  const needs: Need[] = [
    release,
    ...wanted.map((one) => needOf(one, deployed.get(one.address), manner)),
    ...removals(deployed, placed, wanted, renders),
  ];
  const volatile = volatileIn(wanted, renders, helm);
  // An edit inside a value that differs on every render shows in no comparison.
  const hiddenEdit = volatile.length > 0 && (base?.labels[CHART_LABEL] ?? chart.digest) !== chart.digest;
  const due = hiddenEdit || needs.some(({ pressing }) => pressing);
  const newCrds = base
    ? []
    : crds.filter(({ live }) => !live).map(({ address, object }) => creationOf(address, object, secrets));
  const changes = due
    ? [...needs.flatMap(({ change }) => change ?? []), ...namespace, ...newCrds, ...strays.flatMap(removal)]
    : [];

  // `upgrade --install` would take a failed first install for an upgrade, and skip its install hooks.
  const command = [
    ...(base ? ["upgrade", "--reset-values"] : ["install", "--replace"]),
    ...releaseArgs(inputs),
    `--labels=${labelsOf(inputs, history).join()}`,
    ...(namespace.length > 0 ? ["--create-namespace"] : []),
    // The plan shows what somebody else's edit is changed back from.
    ...(serverSide ? ["--force-conflicts"] : []),
  ];
  const notes = [
    ...historyNotes(helm, history),
    ...(due ? volatileNotes(volatile) : []),
    ...(base ? crdNotes(crds, helm) : []),
    ...(unserved
      ? [`The cluster does not serve ${unserved} yet. Unless an earlier stage adds that, the apply fails.`]
      : []),
    ...(renders.blind ? [BLIND] : []),
  ];
  const planned: PlannedStage = {
    kind: "planned",
    changes,
    drift: needs.flatMap(({ drift }) => drift ?? []),
    outputs: [],
    hooks: due ? hooksOf(renders.wanted.hooks, base ? "upgrade" : "install") : [],
    notes,
    pins: { helm: helm.version, ...chart.pins },
    identity,
    addresses: [release.change.address, ...wanted.map(({ address }) => address)],
    blank: !last,
  };
  const rendering = due || !base ? renders.wanted : base.rendering;
  return { planned, command: due ? command : undefined, position: history.position, strays, rendering };
}

/** It needs neither the chart nor its values: the release's own record says what goes. */
export async function planUninstall(helm: Helm, client: Client): Promise<SavedPlan> {
  const [identity, history] = await Promise.all([identityOf(client), readHistory(helm, client, helm.attempt)]);
  const { last, base, position } = history;
  const waits = last && isStuck(last) && last.status !== "uninstalling";
  if (waits && helm.context.phase === "apply") throw stuck(helm, last);
  const place = placer(helm, client);
  const objects = await place(last?.rendering.objects ?? []);
  // Helm removes what the last revision lists, also where that one failed.
  const strays = await straysOf(helm, place, { last: base, base: last, position }, objects);
  const release: Change[] = last ? [{ ...releaseTarget(helm), action: "delete", attributes: [] }] : [];
  const changes = [...release, ...[...objects, ...strays].flatMap(removal)];
  const planned: PlannedStage = {
    kind: "planned",
    changes,
    drift: [],
    outputs: [],
    hooks: hooksOf(last?.rendering.hooks ?? [], "delete"),
    notes: [
      ...(waits ? historyNotes(helm, history) : []),
      ...(last ? ["Helm leaves the namespace, and the CRDs of the chart's folder crds/, in place."] : []),
    ],
    pins: { helm: helm.version },
    identity,
    addresses: changes.map(({ address }) => address),
    blank: !last,
  };
  const command = ["uninstall", helm.settings.release, `--namespace=${helm.settings.namespace}`, "--wait"];
  return { planned, command: last && command, position, strays, rendering: NOTHING };
}

export async function previewRelease(inputs: Inputs): Promise<Pick<PlannedStage, "changes" | "pins">> {
  const { helm, chart } = inputs;
  const renders = await renderWithNoCluster(inputs);
  const pieces = ({ objects }: Rendering) => [...renders.crds, ...objects];
  const placed = await placer(helm, undefined, pieces(renders.wanted))(pieces(renders.wanted));
  const objects = wantedOf(placed, pieces(renders.again), helm.context.secrets).map(creation);
  const { change } = releaseNeed(inputs, renders, { position: "" });
  return { changes: [change, ...objects], pins: { helm: helm.version, ...chart.pins } };
}

/** An upgrade keeps the labels of the revision before it, but for those that it sets to null. */
function labelsOf({ chart, values }: Inputs, { base, last }: History): string[] {
  const gone = Object.keys((base && last?.labels) ?? {}).filter((name) => isMark(name) && !values.marks.includes(name));
  return [
    `${CHART_LABEL}=${chart.digest}`,
    ...values.marks.map((mark) => `${mark}=true`),
    ...gone.map((mark) => `${mark}=null`),
  ];
}

/** Neither an object that only an install renders, nor the forerunner of a renamed one, calls for an upgrade. */
function removals(deployed: Map<string, Placed>, placed: Placed[], wanted: Wanted[], { again }: Renders): Need[] {
  const kept = new Set(placed.map(({ address }) => address));
  const renamed = new Set(wanted.filter(({ fleeting }) => fleeting).map(({ slot }) => slot));
  const installed = new Set(again.objects.map(({ slot, object }) => `${slot} ${object.metadata.name}`));
  const expected = ({ slot, object }: Piece) => renamed.has(slot) || installed.has(`${slot} ${object.metadata.name}`);
  const sameName = (old: Placed) =>
    placed.some(({ object, slot }) => slot === old.slot && object.metadata.name === old.object.metadata.name);
  return [...deployed.values()]
    .filter(({ address }) => !kept.has(address))
    .flatMap((old) => removal(old).map((change) => ({ change, pressing: !expected(old) || sameName(old) })));
}

/** The objects of `last` that exist, and are not among those that Helm will look at. */
async function straysOf(site: Site, place: Place, { last, base }: History, known: Placed[]): Promise<Placed[]> {
  if (!last || last === base) return [];
  const addresses = new Set(known.map(({ address }) => address));
  const objects = await place(last.rendering.objects);
  return objects.filter((one) => !addresses.has(one.address) && isOwned(one, site) && !isKept(one));
}

async function missingNamespace({ settings, context }: Site, client: Client, wanted: Wanted[]): Promise<Change[]> {
  const address = `Namespace/${settings.namespace}`;
  const object: KubeObject = { apiVersion: "v1", kind: "Namespace", metadata: { name: settings.namespace } };
  const exists = await client.get(`/api/v1/namespaces/${settings.namespace}`).catch((error: unknown) => {
    // A user whose rights lie inside the namespace may not read it.
    if (error instanceof KubeError && error.forbidden) return true;
    throw error;
  });
  return exists || wanted.some((one) => one.address === address) ? [] : [creationOf(address, object, context.secrets)];
}

function volatileIn(wanted: Wanted[], renders: Renders, { context }: Site): string[] {
  const hooks = steadied(renders.wanted.hooks, renders.again.hooks, context.secrets);
  return [
    ...wanted.flatMap(({ address, fields, fleeting }) => (fleeting ? [address] : unknownPaths(fields, [address]))),
    ...hooks.flatMap(({ slot, fields }) => unknownPaths(fields, [slot])),
  ];
}

function volatileNotes(paths: string[]): string[] {
  if (paths.length === 0) return [];
  const more = paths.length > NAMED_PATHS ? ` and ${paths.length - NAMED_PATHS} more` : "";
  const named = paths.slice(0, NAMED_PATHS).join(", ");
  return [
    `These differ from one render to the next, so they are not compared, and Helm sets them anew: ${named}${more}.`,
  ];
}

function historyNotes(site: Site, { last }: History): string[] {
  if (!last || last.status === "deployed") return [];
  if (isStuck(last)) return [`${stuckWords(site, last)} If it stays so, the apply will wait to be unlocked.`];
  return [`Revision ${last.number} of the release is ${last.status}, so Helm runs again.`];
}

function crdNotes(crds: Placed[], { context: { secrets } }: Site): string[] {
  const behind = crds.filter(({ ref, object, live }) => {
    return !live || !holds(fieldsOf(ref, object, secrets), fieldsOf(ref, project(live, object, ""), secrets), true);
  });
  if (behind.length === 0) return [];
  const names = behind.map(({ ref }) => ref.name).join(", ");
  return [
    `Helm never upgrades a chart's folder crds/, and the cluster's differ: ${names}. Apply them in a manifests stage.`,
  ];
}

/** Helm installs the folder `crds/` first, but only in an install. */
async function unservedKinds(client: Client, { wanted, crds }: Renders, upgrade: boolean): Promise<string> {
  const discovery = new Discovery(client);
  const coming = new Set(upgrade ? [] : crds.map(({ object }) => definedBy(object)));
  const missing = new Set<string>();
  for (const { object } of wanted.objects) {
    if (!coming.has(typeOf(object)) && !(await discovery.resource(object)))
      missing.add(`${object.kind} (${object.apiVersion})`);
  }
  return [...missing].join(", ");
}
