import { JUST_READ_MS } from "../../model/ledger.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { fetchGovernance } from "../fetch-policy.ts";

/** What fails here fails again where it is needed, and is reported there. */
const ignore = () => undefined;

/** Gives the tip. While the ledger is on its way, it begins to fetch the tip's policy, and its merge with `head`. */
export async function fetchTipAndLedger(context: ActionContext, head?: string): Promise<string> {
  const { repo } = context;
  const fetching = fetchTip(context);
  fetching.then((tip) => fetchGovernance(context, tip)).catch(ignore);
  if (head) fetching.then((tip) => repo.merge(tip, head)).catch(ignore);
  return (await Promise.all([fetching, context.ledger.read()]))[0];
}

/**
 * Begins what the plan of `head` will need, while the API is asked about its pull request. The function that it gives
 * stands in for `fetchTipAndLedger`.
 */
export function startFetching(context: ActionContext, head: string): () => Promise<string> {
  const { repo, host } = context;
  const startedAt = host.clock.now();
  repo.fetchCommit(head).catch(ignore);
  const fetching = fetchTipAndLedger(context, head);
  fetching.catch(ignore);
  // The API may have made this run wait.
  return () => (host.clock.now() - startedAt < JUST_READ_MS ? fetching : fetchTipAndLedger(context));
}
