import { diagnosticsOf, Failure } from "../../kube/failure.ts";
import { addressOf, type Ref } from "../../kube/object.ts";
import type { Stage } from "../../model/cluster.ts";
import { locate, type Declared } from "./declared.ts";
import type { Inventory } from "./inventory.ts";
import type { Visit } from "./site.ts";
import { readSource } from "./source.ts";

/** Another stage's claim on an object. */
export interface Claim {
  /** In words: "stage addons". */
  by: string;
  ref: Ref;
  /** For a stage of this spec. */
  declared?: Declared;
  /** For a stage of this spec: whether it is applied before this one. */
  earlier?: boolean;
}

/**
 * What other stages want in this cluster, by `addressOf`. A stage of the same spec speaks through its manifests, so
 * the answer is the same before and after it is applied. Any other speaks through its inventory.
 */
export async function claimsOfOthers(
  visit: Visit,
  others: Inventory[],
  earlierOnly: boolean,
): Promise<Map<string, Claim>> {
  const { cluster, stage } = visit.context;
  const claims = new Map<string, Claim>();
  for (const other of others.filter((one) => one.cluster !== cluster.name && one.cluster !== cluster.renamedFrom)) {
    for (const [key, { ref }] of other.entries)
      claims.set(key, { by: `stage ${other.stage} of ${other.cluster}`, ref });
  }
  const position = cluster.stages.findIndex(({ name }) => name === stage.name);
  for (const [index, sibling] of cluster.state === "present" ? cluster.stages.entries() : []) {
    const earlier = index < position;
    if (index === position || sibling.state !== "present" || (earlierOnly && !earlier)) continue;
    for (const claim of await claimsOf(visit, sibling)) {
      const key = addressOf(claim.ref);
      if (!claims.get(key)?.declared) claims.set(key, { ...claim, earlier });
    }
  }
  return claims;
}

async function claimsOf(visit: Visit, { name, engine }: Stage): Promise<Claim[]> {
  const by = `stage ${name}`;
  if (engine.kind === "helm") return [{ by, ref: { apiVersion: "v1", kind: "Namespace", name: engine.namespace } }];
  if (engine.kind !== "manifests") return [];
  try {
    const declared = await locate(await readSource({ ...visit, settings: engine }, visit.attempt), visit);
    return declared.map((one) => ({ by, ref: one.ref, declared: one }));
  } catch (error) {
    const why = `Stage ${name} may declare an object that this stage changes, and it cannot be read:`;
    throw new Failure(diagnosticsOf(error).map((one) => ({ ...one, summary: `${why} ${one.summary}` })));
  }
}
