import { distinctBy } from "../../lib/distinct.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { ActionContext } from "../action-context.ts";
import { pullRef } from "../threads/review-context.ts";
import type { ThreadRef } from "../work.ts";
import type { CommitOrigins, MergedPull } from "./commit-origins.ts";

/** The pull requests that were handed to the cluster issue, with those that still waited under the cluster's old name. */
export async function findCarriedPulls(
  { origins }: ActionContext,
  { name, renamedFrom }: Cluster,
  forIssue: MergedPull[],
  { mergedPulls }: CommitOrigins,
  snapshot: LedgerSnapshot,
): Promise<ThreadRef[]> {
  const record = snapshot.cluster(name);
  const earlier: MergedPull[] = [];
  if (record && renamedFrom !== undefined)
    for (const { base } of forIssue)
      earlier.push(...(await origins.findBeforeRename(record, renamedFrom, base, snapshot)));
  const unlisted = earlier.filter(({ pull }) => mergedPulls.every((listed) => listed.pull.number !== pull.number));
  return distinctBy([...unlisted, ...forIssue], ({ pull }) => String(pull.number)).map(({ pull, base }) =>
    pullRef(pull, base),
  );
}
