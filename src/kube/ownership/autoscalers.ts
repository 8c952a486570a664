import type { KubeClient } from "../client.ts";
import { ignoreForbidden } from "../errors.ts";
import { textAt } from "../json.ts";
import { listObjects } from "../live.ts";
import type { KubeObject, ObjectRef } from "../object.ts";
import { isReplicaCount, type FieldRemoval } from "./removals.ts";

const HPA = "HorizontalPodAutoscaler";

export function dropsReplicas(removals: FieldRemoval[] = []): boolean {
  return removals.some(({ field }) => isReplicaCount(field));
}

/** The autoscaler of a workload, among the objects that are about to be applied or else in the cluster. */
export async function findAutoscaler(
  client: KubeClient,
  { kind, namespace, name }: ObjectRef,
  incoming: { ref: ObjectRef; object: KubeObject }[],
): Promise<string | undefined> {
  // KEDA's ScaledObject may leave the kind out.
  const scalesIt = (scaler: KubeObject) =>
    textAt(scaler, "spec.scaleTargetRef.name") === name &&
    (textAt(scaler, "spec.scaleTargetRef.kind") ?? "Deployment") === kind;
  const declared = incoming.find(({ ref, object }) => ref.namespace === namespace && scalesIt(object));
  if (declared) return `the ${declared.ref.kind} ${declared.ref.name}`;
  if (!namespace) return undefined;
  const path = `/apis/autoscaling/v2/namespaces/${namespace}/horizontalpodautoscalers`;
  const live = (await listObjects(client, path).catch(ignoreForbidden))?.find(scalesIt);
  return live && `the ${HPA} ${live.metadata.name}`;
}
