import type { KubeClient } from "../../kube/client.ts";
import { DiagnosticsError } from "../../kube/errors.ts";
import { itemsAt, textAt, type JsonMap } from "../../kube/json.ts";
import { systemClock } from "../../system/clock.ts";
import type { FetchedChart } from "./chart.ts";
import { runHelmOrThrow, type HelmCli } from "./cli.ts";
import { isReleaseStuck, type ReleaseHistory, type ReleaseJson } from "./history.ts";
import { joinManifests, parseRenderedChart, type RenderedChart, type RenderedObject } from "./rendered-objects.ts";
import type { ReleaseValues } from "./values.ts";

const UNKNOWN_KIND = /^(?!.*current release manifest).*no matches for kind/s;

export interface ReleaseInputs {
  helm: HelmCli;
  chart: FetchedChart;
  values: ReleaseValues;
}

/** Two renders of a chart. A value that differs between them is volatile: it changes on every render or revision. */
export interface RenderPair {
  desired: RenderedChart;
  /** Rendered as a first install, where the chart allows that. */
  second: RenderedChart;
  /** From the folder `crds/`. */
  crds: RenderedObject[];
  /** The values as Helm itself read them. */
  config?: JsonMap;
  /** Helm could not ask the cluster, so `lookup` found nothing. */
  withoutLookup?: boolean;
}

/** The arguments that every render shares with the apply. */
export function releaseArgs({ helm: { settings }, chart, values }: ReleaseInputs): string[] {
  return [settings.release, chart.path, `--namespace=${settings.namespace}`, ...values.flags];
}

export async function renderForCluster(
  inputs: ReleaseInputs,
  client: KubeClient,
  { base, last }: ReleaseHistory,
): Promise<RenderPair> {
  const { helm } = inputs;
  const crds = await renderCrds(inputs, () => fetchCapabilityFlags(client));
  const online = ["--dry-run=server", ...(helm.major < 4 ? ["--validate"] : [])];
  const asUpgrade = base ? ["--is-upgrade"] : [];
  try {
    if (base && !(last && isReleaseStuck(last))) return { ...(await renderUpgrade(inputs, online, base.json)), crds };
    return { ...(await renderTwice(inputs, online, asUpgrade)), crds };
  } catch (error) {
    if (!(error instanceof DiagnosticsError) || !UNKNOWN_KIND.test(error.message)) throw error;
  }
  // Helm checks every kind before it installs the chart's own CRDs. Only Helm 3 can skip that and still look things up.
  const unchecked = [...(await fetchCapabilityFlags(client, crds)), ...(helm.major < 4 ? ["--dry-run=server"] : [])];
  return { ...(await renderTwice(inputs, unchecked, asUpgrade)), crds, withoutLookup: helm.major >= 4 };
}

export async function renderOffline(inputs: ReleaseInputs): Promise<RenderPair> {
  return { ...(await renderTwice(inputs, [], [])), crds: await renderCrds(inputs, () => Promise.resolve([])) };
}

/** With the cluster's capabilities, but none of Helm's checks against its objects. */
export async function renderUnchecked(inputs: ReleaseInputs, client: KubeClient): Promise<RenderedChart> {
  return parse(inputs, await template(inputs, await fetchCapabilityFlags(client)));
}

async function renderUpgrade(inputs: ReleaseInputs, online: string[], deployed: ReleaseJson) {
  const args = ["upgrade", ...releaseArgs(inputs), "--reset-values", "--dry-run=server", "--output=json"];
  const upgrade = async () => JSON.parse(await runHelmOrThrow(inputs.helm, args)) as ReleaseJson;
  const release = await upgrade();
  const desired = parse(inputs, joinManifests(release));
  if (joinManifests(release) !== joinManifests(deployed)) await waitForNextSecond();
  // A chart may refuse to render as an install while its release exists.
  const second = await template(inputs, online).catch(async () => joinManifests(await upgrade()));
  return { desired, second: parse(inputs, second), config: release.config ?? {} };
}

async function renderTwice(inputs: ReleaseInputs, flags: string[], firstOnly: string[]) {
  const desired = parse(inputs, await template(inputs, [...flags, ...firstOnly]));
  await waitForNextSecond();
  return { desired, second: parse(inputs, await template(inputs, flags)) };
}

/**
 * Only a render omits the CRDs of disabled subcharts. It must run offline, or Helm would treat existing CRDs as another
 * release's objects. If the chart cannot render offline, all its CRDs are listed.
 */
async function renderCrds(inputs: ReleaseInputs, capabilities: () => Promise<string[]>): Promise<RenderedObject[]> {
  const { name, crds } = inputs.chart;
  if (crds.trim() === "") return [];
  const flags = ["--include-crds", ...(await capabilities())];
  return parse(inputs, await template(inputs, flags).catch(() => `---\n# Source: ${name}/crds/\n${crds}`)).crds;
}

function template(inputs: ReleaseInputs, flags: string[]): Promise<string> {
  return runHelmOrThrow(inputs.helm, ["template", ...releaseArgs(inputs), ...flags]);
}

function parse({ helm }: ReleaseInputs, output: string): RenderedChart {
  return parseRenderedChart(output, helm.context.secrets);
}

/** A time in whole seconds would be the same in two quick renders. It may be encoded or hashed, so no text tells. */
function waitForNextSecond(): Promise<void> {
  return systemClock.sleep(1001 - new Date().getMilliseconds());
}

/** The flags that tell a render what the cluster serves, once it has `crds` too. */
async function fetchCapabilityFlags(client: KubeClient, crds: RenderedObject[] = []): Promise<string[]> {
  const [version, groups] = await Promise.all([client.get("/version"), client.get("/apis")]);
  const apis = itemsAt(groups, "groups").flatMap((group) => itemsAt(group, "versions"));
  const served = await Promise.all(
    ["v1", ...apis.map(({ groupVersion }) => String(groupVersion))].map(async (api) => {
      // An aggregated API that is down is left out, as Helm does.
      const response = await client.get(api === "v1" ? "/api/v1" : `/apis/${api}`).catch(() => undefined);
      return [api, ...itemsAt(response, "resources").map(({ kind }) => `${api}/${String(kind)}`)];
    }),
  );
  const incoming = crds.flatMap(({ object }) =>
    itemsAt(object, "spec.versions").flatMap(({ name }) => {
      const api = `${textAt(object, "spec.group")}/${String(name)}`;
      return [api, `${api}/${textAt(object, "spec.names.kind")}`];
    }),
  );
  const all = new Set([...served.flat(), ...incoming]);
  return [`--kube-version=${textAt(version, "gitVersion")}`, ...[...all].map((api) => `--api-versions=${api}`)];
}
