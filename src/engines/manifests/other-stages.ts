import { comparableFields } from "../../kube/changes.ts";
import { DiagnosticsError, toDiagnostics } from "../../kube/errors.ts";
import { objectAddress, type ObjectRef } from "../../kube/object.ts";
import type { Stage } from "../../model/cluster.ts";
import { Problem } from "../../model/problem.ts";
import type { Secrets } from "../../model/secrets.ts";
import { sameValue } from "../../model/value.ts";
import type { Inventory } from "./inventory.ts";
import { locateManifests, type DeclaredObject } from "./locate.ts";
import type { ObjectOperation } from "./operation.ts";
import { readStageManifests } from "./source.ts";
import type { ConnectedStage } from "./stage.ts";

/** An object that another stage declares, has applied, or installs a release into. */
export interface OtherStageUse {
  /** The stage, as messages name it: "stage addons". */
  by: string;
  ref: ObjectRef;
  /** For a stage of this spec. */
  declared?: DeclaredObject;
  /** For a stage of this spec: whether it is applied before this one. */
  earlier?: boolean;
}

/**
 * The objects that other stages use in this cluster, by `objectAddress`. For a stage of the same spec they come from
 * its manifests, so the result is the same before and after it is applied. For any other they come from its inventory.
 */
export async function findOtherStageUses(
  stage: ConnectedStage,
  others: Inventory[],
  earlierOnly: boolean,
): Promise<Map<string, OtherStageUse>> {
  const { cluster, stage: current } = stage.context;
  const otherUses = new Map<string, OtherStageUse>();
  for (const other of others.filter((one) => one.cluster !== cluster.name && one.cluster !== cluster.renamedFrom)) {
    for (const [key, { ref }] of other.entries)
      otherUses.set(key, { by: `stage ${other.stage} of ${other.cluster}`, ref });
  }
  const position = cluster.stages.findIndex(({ name }) => name === current.name);
  for (const [index, sibling] of cluster.state === "present" ? cluster.stages.entries() : []) {
    const earlier = index < position;
    if (index === position || sibling.state !== "present" || (earlierOnly && !earlier)) continue;
    for (const use of await listStageUses(stage, sibling)) {
      const key = objectAddress(use.ref);
      if (!otherUses.get(key)?.declared) otherUses.set(key, { ...use, earlier });
    }
  }
  return otherUses;
}

async function listStageUses(stage: ConnectedStage, { name, engine }: Stage): Promise<OtherStageUse[]> {
  const by = `stage ${name}`;
  if (engine.kind === "helm") return [{ by, ref: { apiVersion: "v1", kind: "Namespace", name: engine.namespace } }];
  if (engine.kind !== "manifests") return [];
  try {
    const declared = await locateManifests(
      await readStageManifests({ ...stage, settings: engine }, stage.attempt),
      stage,
    );
    return declared.map((one) => ({ by, ref: one.ref, declared: one }));
  } catch (error) {
    const why = `Stage ${name} may declare an object that this stage changes, and it cannot be read:`;
    throw new DiagnosticsError(toDiagnostics(error).map((one) => ({ ...one, summary: `${why} ${one.summary}` })));
  }
}

/** When two stages declare one object, only the first applies it. The second would find its approved change gone. */
export function isAppliedByEarlierStage(
  { key, change }: ObjectOperation,
  otherUses: Map<string, OtherStageUse>,
): boolean {
  const use = otherUses.get(key);
  return change.action !== "replace" && Boolean(use?.declared && use.earlier);
}

/** Two stages may share an object, such as a Namespace, only if they declare it identically. */
export function refuseConflictingDeclarations(
  operations: ObjectOperation[],
  otherUses: Map<string, OtherStageUse>,
  secrets: Secrets,
): void {
  const findings = operations.flatMap(({ key, declared }) => {
    const { by, declared: theirs } = otherUses.get(key) ?? {};
    const fields = ({ object }: DeclaredObject) => comparableFields(object, object, secrets);
    if (!declared || !theirs || sameValue(fields(declared), fields(theirs))) return [];
    const what = `${key} is declared twice, and differently: at ${declared.where}, and by ${by} at ${theirs.where}.`;
    return [{ at: declared.at, what, fix: "Declare it in one stage only." }];
  });
  if (findings.length > 0) throw new Problem(findings);
}
