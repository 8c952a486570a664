import type { Client } from "../../kube/client.ts";
import { Failure } from "../../kube/failure.ts";
import { itemsAt, textAt, type Json } from "../../kube/object.ts";
import { systemClock } from "../../system/clock.ts";
import type { Chart } from "./chart.ts";
import { helmSays, type Helm } from "./cli.ts";
import { readRendering, textOf, type Piece, type Rendering } from "./pieces.ts";
import { isStuck, type History, type ReleaseJson } from "./release.ts";
import type { Values } from "./values.ts";

const UNKNOWN_KIND = /^(?!.*current release manifest).*no matches for kind/s;

export interface Inputs {
  helm: Helm;
  chart: Chart;
  values: Values;
}

/** Two renders. What differs between them differs on every render, or from one revision to the next. */
export interface Renders {
  wanted: Rendering;
  /** As for a first install, where the chart allows that. */
  again: Rendering;
  /** From the folder `crds/`. */
  crds: Piece[];
  /** The values as Helm itself read them. */
  config?: Json;
  /** Helm could not ask the cluster, so `lookup` found nothing. */
  blind?: boolean;
}

/** The arguments that every render shares with the apply. */
export function releaseArgs({ helm: { settings }, chart, values }: Inputs): string[] {
  return [settings.release, chart.path, `--namespace=${settings.namespace}`, ...values.flags];
}

export async function renderAgainst(inputs: Inputs, client: Client, { base, last }: History): Promise<Renders> {
  const { helm } = inputs;
  const crds = await crdsOf(inputs, () => capabilitiesOf(client));
  const online = ["--dry-run=server", ...(helm.major < 4 ? ["--validate"] : [])];
  const asUpgrade = base ? ["--is-upgrade"] : [];
  try {
    if (base && !(last && isStuck(last))) return { ...(await renderUpgrade(inputs, online)), crds };
    return { ...(await renderTwice(inputs, online, asUpgrade)), crds };
  } catch (error) {
    if (!(error instanceof Failure) || !UNKNOWN_KIND.test(error.message)) throw error;
  }
  // Helm checks every kind before it installs the chart's own CRDs. Only Helm 3 can skip that and still look things up.
  const unchecked = [...(await capabilitiesOf(client, crds)), ...(helm.major < 4 ? ["--dry-run=server"] : [])];
  return { ...(await renderTwice(inputs, unchecked, asUpgrade)), crds, blind: helm.major >= 4 };
}

export async function renderWithNoCluster(inputs: Inputs): Promise<Renders> {
  return { ...(await renderTwice(inputs, [], [])), crds: await crdsOf(inputs, () => Promise.resolve([])) };
}

async function renderUpgrade(inputs: Inputs, online: string[]) {
  const args = ["upgrade", ...releaseArgs(inputs), "--reset-values", "--dry-run=server", "--output=json"];
  const upgrade = async () => JSON.parse(await helmSays(inputs.helm, args)) as ReleaseJson;
  const release = await upgrade();
  const wanted = read(inputs, textOf(release));
  await leaveTheSecond(textOf(release));
  // A chart may refuse to be installed beside its own release.
  const again = await template(inputs, online).catch(async () => textOf(await upgrade()));
  return { wanted, again: read(inputs, again), config: release.config ?? {} };
}

async function renderTwice(inputs: Inputs, flags: string[], firstOnly: string[]) {
  const first = await template(inputs, [...flags, ...firstOnly]);
  const wanted = read(inputs, first);
  await leaveTheSecond(first);
  return { wanted, again: read(inputs, await template(inputs, flags)) };
}

/**
 * Only a render leaves out the CRDs of subcharts that are turned off. It must not ask the cluster, or Helm would take
 * CRDs that exist for another release's objects. A chart that cannot do without the cluster gets all of them listed.
 */
async function crdsOf(inputs: Inputs, capabilities: () => Promise<string[]>): Promise<Piece[]> {
  const { name, crds } = inputs.chart;
  if (crds.trim() === "") return [];
  const flags = ["--include-crds", ...(await capabilities())];
  return read(inputs, await template(inputs, flags).catch(() => `---\n# Source: ${name}/crds/\n${crds}`)).crds;
}

function template(inputs: Inputs, flags: string[]): Promise<string> {
  return helmSays(inputs.helm, ["template", ...releaseArgs(inputs), ...flags]);
}

function read({ helm }: Inputs, output: string): Rendering {
  return readRendering(output, helm.context.secrets);
}

/** A time in whole seconds would be the same in two quick renders. */
async function leaveTheSecond(text: string): Promise<void> {
  const now = new Date();
  const signs = [now.getFullYear(), now.getUTCFullYear(), Math.floor(now.getTime() / 1e7)];
  if (signs.some((sign) => text.includes(String(sign)))) await systemClock.sleep(1001 - now.getMilliseconds());
}

/** The flags that tell a render what the cluster serves, once it has `crds` too. */
async function capabilitiesOf(client: Client, crds: Piece[] = []): Promise<string[]> {
  const [version, groups] = await Promise.all([client.get("/version"), client.get("/apis")]);
  const apis = itemsAt(groups, "groups").flatMap((group) => itemsAt(group, "versions"));
  const served = await Promise.all(
    ["v1", ...apis.map(({ groupVersion }) => String(groupVersion))].map(async (api) => {
      // An aggregated API that is down is left out, as Helm does.
      const answer = await client.get(api === "v1" ? "/api/v1" : `/apis/${api}`).catch(() => undefined);
      return [api, ...itemsAt(answer, "resources").map(({ kind }) => `${api}/${String(kind)}`)];
    }),
  );
  const coming = crds.flatMap(({ object }) =>
    itemsAt(object, "spec.versions").flatMap(({ name }) => {
      const api = `${textAt(object, "spec.group")}/${String(name)}`;
      return [api, `${api}/${textAt(object, "spec.names.kind")}`];
    }),
  );
  const all = new Set([...served.flat(), ...coming]);
  return [`--kube-version=${textAt(version, "gitVersion")}`, ...[...all].map((api) => `--api-versions=${api}`)];
}
