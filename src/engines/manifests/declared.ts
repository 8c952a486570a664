import type { Discovery, Resource } from "../../kube/discovery.ts";
import { addressOf, definedBy, isBuiltIn, refOf, textAt, typeOf, type Ref } from "../../kube/object.ts";
import { Problem, type Finding } from "../../model/problem.ts";
import type { Written } from "./source.ts";

export interface Declared extends Written {
  ref: Ref;
  /** What tells it from every other object in the cluster. */
  key: string;
  /**
   * The same as `key`, except that a custom object's has the namespace as it is written. Whether its kind has
   * namespaces may be unknown until an earlier stage has run, and what was approved must keep its name.
   */
  address: string;
  /** Nothing when the cluster does not serve its kind in this version. */
  resource?: Resource;
}

/** Finds each object's place in the cluster, or with no cluster its likely place, and refuses two in one place. */
export async function locate(
  written: Written[],
  cluster?: { discovery: Discovery; client: { namespace: string } },
): Promise<Declared[]> {
  const kinds = new Map(written.map(({ object }) => [`${object.apiVersion} ${object.kind}`, object]));
  const served = new Map<string, Resource | undefined>();
  await Promise.all([...kinds].map(async ([id, kind]) => served.set(id, await cluster?.discovery.inAnyVersion(kind))));
  const incoming = new Map(
    written.map(({ object }) => [definedBy(object), textAt(object, "spec.scope") !== "Cluster"]),
  );

  const declared = written.map((one): Declared => {
    const { object } = one;
    const resource = served.get(`${object.apiVersion} ${object.kind}`);
    const ref = refOf(object, cluster?.client.namespace, resource?.namespaced ?? incoming.get(typeOf(object)));
    const key = addressOf(ref);
    const address = isBuiltIn(object) ? key : addressOf(refOf(object));
    return { ...one, ref, key, address, ...(resource?.apiVersion === object.apiVersion && { resource }) };
  });
  refuseTwins(declared);
  return declared;
}

function refuseTwins(declared: Declared[]): void {
  const first = new Map<string, Declared>();
  const findings: Finding[] = [];
  for (const one of declared) {
    const twin = first.get(one.key);
    if (!twin) first.set(one.key, one);
    else {
      const what = `${one.key} is declared twice: at ${twin.where}, and at ${one.where}.`;
      findings.push({ at: one.at, what, fix: "Keep one of the two, or rename the other." });
    }
  }
  if (findings.length > 0) throw new Problem(findings);
}
