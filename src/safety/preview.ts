import { abbreviateList } from "../lib/abbreviate-list.ts";
import { isScriptOutput, type Change } from "../model/change.ts";
import type { Cluster, Stage } from "../model/cluster.ts";
import { needsCluster, ownsState } from "../model/engine-traits.ts";
import type { PlannedStage } from "../model/plan.ts";
import { createdIn, type CreatedObjects } from "../model/preview.ts";
import type { Finding } from "../model/problem.ts";

/**
 * A preview is torn down with no approval, so all that it manages must be its own work. Its teardown is not checked
 * here: what that finds besides is put before approvers.
 */
export function checkPreviewStage(
  { name, file, state, previewOf }: Cluster,
  stage: Stage,
  { blank, changes }: Pick<PlannedStage<unknown>, "blank" | "changes">,
  created: CreatedObjects | undefined,
): Finding[] {
  if (!previewOf || state !== "present") return [];
  const at = { file };
  const own = createdIn(created, stage.name);
  const isImport = ({ action, importing }: Change<unknown>) => action === "import" || importing !== undefined;
  // A plan counts what it imports as part of the state.
  if (!own && !blank && ownsState(stage) && stage.state === "present" && !changes.some(isImport)) {
    const what = `The state of stage ${stage.name} is not empty, although ${name} has never been applied.`;
    return [{ at, what, fix: `Destroy what the workspace ${name} holds, or correct the backend.` }];
  }
  const isOwn = ({ address, movedFrom = address }: Change<unknown>) =>
    own !== undefined && (own.includes(address) || own.includes(movedFrom));
  const isForeign = (change: Change<unknown>) =>
    change.action !== "create" && change.action !== "invoke" && !isScriptOutput(change) && !isOwn(change);
  const objections: [Change<unknown>[], string, string][] = [
    [
      changes.filter(isImport),
      "would take over what exists already",
      "A preview imports nothing. Create these objects under names of its own, with `{cluster}` in them.",
    ],
    [
      changes.filter((change) => !isImport(change) && isForeign(change)),
      "would change what it did not create",
      "Give its objects and releases names of their own, with `{cluster}` in them.",
    ],
    [
      changes.filter((change) => change.action === "forget" && isOwn(change)),
      "would leave running what its teardown must delete",
      "Delete these objects, with no `removed` block.",
    ],
  ];
  const findings = objections.flatMap(([found, what, fix]) =>
    found.length > 0 ? { at, what: `Stage ${stage.name} of ${name} ${what}: ${listAddresses(found)}.`, fix } : [],
  );
  if (findings.length > 0 || own || blank || stage.state !== "present" || !needsCluster(stage)) return findings;
  const what = `The release or the objects of stage ${stage.name} exist already, although ${name} has never been applied.`;
  return [{ at, what, fix: "Give them names of their own, with `{cluster}` in them." }];
}

/** Its teardown runs its newest code, which must therefore have every stage that still holds something. */
export function checkPreviewStagesKept({ name, file, stages }: Cluster, created: CreatedObjects = {}): Finding[] {
  return Object.entries(created)
    .filter(([stage, addresses]) => addresses.length > 0 && stages.every((one) => one.name !== stage))
    .map(([stage]) => ({
      at: { file },
      what: `The stage ${stage} is gone from the template, but what it created in ${name} is still there.`,
      fix: "Keep the stage with `state: absent` until that is applied, or cancel the preview and ask for a new one.",
    }));
}

function listAddresses(changes: Change<unknown>[]): string {
  return abbreviateList(changes.map(({ address }) => `\`${address}\``));
}
