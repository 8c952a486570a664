import { findNonAssets } from "../../assets/waiting.ts";
import { distinctBy } from "../../lib/distinct.ts";
import { JUST_READ_MS } from "../../model/ledger.ts";
import { pathsBetween } from "../../model/repo.ts";
import type { ClusterResult } from "../../model/result.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { pullRef } from "../threads/review-context.ts";
import type { NextRevision } from "../work.ts";
import { routePull } from "./route-pull.ts";

/**
 * The next revision of each pull request that these results' assets wait in. A push by the job's token starts no run,
 * so this run stands in for it, but only where the pull request holds nothing but assets.
 */
export async function routeAssetsPulls(context: ActionContext, results: ClusterResult[]): Promise<NextRevision[]> {
  const pulls = results.flatMap(({ assets: { pull, branch } = {} }) => (pull && branch ? [{ pull, branch }] : []));
  const revisions: NextRevision[] = [];
  for (const { pull, branch } of distinctBy(pulls, (one) => String(one.pull))) {
    const next = await routeAssetsPull(context, pull, branch);
    if (next) revisions.push(next);
  }
  return revisions;
}

async function routeAssetsPull(context: ActionContext, number: number, branch: string) {
  const { repo, forge, ledger } = context;
  ledger.follow([number]);
  const [listed, tip, snapshot] = await Promise.all([forge.pull(number), fetchTip(context), ledger.read(JUST_READ_MS)]);
  if (listed.state !== "open" || listed.fork || listed.baseBranch !== context.branch) return undefined;
  // The API shows a push a moment later than git does.
  const head = await repo.tip(branch);
  if (!head || !(await repo.isAncestor(listed.head, head))) return undefined;
  const merged = await repo.merge(tip, head);
  if ("conflicts" in merged) return undefined;
  const [before, after] = await Promise.all([repo.tree(tip), repo.tree(merged.commit)]);
  if ((await findNonAssets(pathsBetween(before, after), after, before)).length > 0) return undefined;

  const pull = { ...listed, head };
  const { next } = await routePull(context, pull, pullRef(pull, tip), snapshot);
  return next.entries.length === 0 ? next : undefined;
}
