import type { KubeClient } from "../../kube/client.ts";
import { DiagnosticsError } from "../../kube/errors.ts";
import { abbreviateList } from "../../lib/abbreviate-list.ts";
import { qualifiedKind } from "../../kube/object.ts";
import type { Diagnostic } from "../../model/diagnostic.ts";
import { belongsToRelease, createObjectLocator, releaseOf, type LocatedObject } from "./locate.ts";
import type { ReleaseHistory } from "./history.ts";
import { renderUnchecked, type ReleaseInputs } from "./render.ts";
import type { HelmStage } from "./stage.ts";

const REFUSAL = /exists and cannot be imported into the current release/;
const MANAGED_BY = "app.kubernetes.io/managed-by";

/** Helm refuses objects that exist outside the release, and names only the first. This names all, with the way out. */
export async function explainForeignObjects(
  error: unknown,
  inputs: ReleaseInputs,
  client: KubeClient,
  { base }: ReleaseHistory,
): Promise<never> {
  if (!(error instanceof DiagnosticsError) || !REFUSAL.test(error.message)) throw error;
  const { helm } = inputs;
  const locate = createObjectLocator(helm, client);
  const deployed = new Set((await locate(base?.rendering.objects ?? [])).map(({ address }) => address));
  const rendered = await renderUnchecked(inputs, client).catch(() => undefined);
  const foreign = (await locate(rendered?.objects ?? [])).filter(
    (one) =>
      one.live &&
      !deployed.has(one.address) &&
      !(belongsToRelease(one, helm) && one.live.metadata.labels?.[MANAGED_BY] === "Helm"),
  );
  const fix = adoptionFix(helm, foreign);
  const diagnostics: Diagnostic[] =
    foreign.length > 0 ? [{ summary: describeForeign(helm, foreign) }] : error.diagnostics;
  throw new DiagnosticsError(diagnostics.map((one) => ({ ...one, fix, class: "permanent" })));
}

function describeForeign(stage: HelmStage, foreign: LocatedObject[]): string {
  const names = foreign.map((one) => {
    const { name, namespace } = releaseOf(one);
    return name && !belongsToRelease(one, stage) ? `${one.address} (of the release ${namespace}/${name})` : one.address;
  });
  return `Helm cannot take in objects that exist outside the release ${stage.settings.release}: ${abbreviateList(names, 20)}.`;
}

function adoptionFix({ settings: { release, namespace } }: HelmStage, foreign: LocatedObject[]): string {
  const targets = [...new Set(foreign.map(({ ref }) => ref.namespace))].map((space) => {
    const refs = foreign.map(({ ref }) => ref).filter((ref) => ref.namespace === space);
    const names = refs.map((ref) => `${qualifiedKind(ref).toLowerCase()}/${ref.name}`);
    return [...(space ? [`-n ${space}`] : []), ...names].join(" ");
  });
  const commands = (targets.length > 0 ? targets : ["KIND/NAME"]).flatMap((target) => [
    `\`kubectl label --overwrite ${target} ${MANAGED_BY}=Helm\``,
    `\`kubectl annotate --overwrite ${target} meta.helm.sh/release-name=${release} meta.helm.sh/release-namespace=${namespace}\``,
  ]);
  return `Delete them, rename them in the chart, or stop whatever applies them and give them to the release: run ${commands.join(" and ")}. The next plan shows what then changes in them.`;
}
