import { digestOf, type Digest } from "../lib/digest.ts";
import type { Edits, PlanRecord } from "../model/plan-record.ts";
import { hasWork } from "../model/plan.ts";

/* A dependant's approval binds to the edits that change the outputs which it reads, as well as to its own. */

/** `upstream` has the token of the same pull request's own edits to each of those clusters. */
export function bindUpstream(edits: Edits, upstream: Record<string, Digest> = {}): Edits {
  const { own = edits.token, ...rest } = edits;
  delete rest.upstream;
  if (Object.keys(upstream).length === 0) return { ...rest, token: own };
  return { ...rest, token: digestOf([own, upstream]), own, upstream };
}

/** What the approvals of a cluster's own readers bind to. */
export function tokensHandedOn(cluster: string, { token, own = token, upstream }: Edits): Record<string, Digest> {
  return { ...upstream, [cluster]: own };
}

/** It was planned only for the outputs that it reads, and they change nothing in it. So there is nothing to approve. */
export function isUnaffected({ edits, plan }: Pick<PlanRecord, "edits" | "plan">): boolean {
  return edits.upstream !== undefined && edits.files.length === 0 && edits.adopted === digestOf([]) && !hasWork(plan);
}
