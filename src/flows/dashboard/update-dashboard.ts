import { digestOf } from "../../lib/digest.ts";
import type { Issue } from "../../model/forge.ts";
import { findingsOf } from "../../model/problem.ts";
import { DASHBOARD_TITLE, dashboardText } from "../../report/dashboard.ts";
import { warningLine } from "../../report/finding.ts";
import { moveDashboard } from "../../state/dashboard.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchGovernance } from "../fetch-policy.ts";
import type { RunReport } from "../run-totals.ts";
import { readIssueUnlessGone } from "../threads/rejections.ts";
import type { Routing } from "../work.ts";
import { fetchStatus } from "./fetch-status.ts";

/** Only at the very end, because the text above it may quote what anybody typed. */
const MARKER = /\n<!-- slipway:dashboard \S+ -->\s*$/;
/** Whoever keeps changing the clusters meanwhile writes the dashboard afterwards. */
const MAX_WRITES = 4;
/** A job that ends sooner edits the dashboard once. A longer one also shows what it is applying. */
const FIRST_LOOK_MS = 30_000;
const LOOK_INTERVAL_MS = 300_000;

/** Does a job's work, and then shows what came of it, also if it threw. */
export async function withDashboard<Report extends RunReport>(
  context: ActionContext,
  { hasDashboard, listsParked }: Routing,
  work: () => Promise<Report>,
): Promise<Report> {
  if (!hasDashboard) return work();
  const stopLooking = updateMeanwhile(context);
  const [done] = await Promise.allSettled([work()]);
  await stopLooking();
  const warnings = await updateDashboard(context, { isSweep: listsParked });
  if (done.status === "rejected") throw done.reason;
  return { ...done.value, summary: [...done.value.summary, ...warnings] };
}

/** Gives the function that stops it. What goes wrong here is left to the last update. */
function updateMeanwhile(context: ActionContext): () => Promise<void> {
  let running = Promise.resolve();
  let cancelTimer: (() => void) | undefined;
  const lookAfter = (ms: number) => {
    cancelTimer = context.host.clock.after(ms, () => {
      running = updateDashboard(context).then(() => void (cancelTimer && lookAfter(LOOK_INTERVAL_MS)));
    });
  };
  lookAfter(FIRST_LOOK_MS);
  return () => {
    cancelTimer?.();
    cancelTimer = undefined;
    return running;
  };
}

/** Brings the dashboard up to date. It never throws: it gives what went wrong as lines for the job summary. */
async function updateDashboard(context: ActionContext, { isSweep = false } = {}): Promise<string[]> {
  try {
    await writeUntilCurrent(context);
    if (isSweep) await closeOthers(context);
    return [];
  } catch (error) {
    return findingsOf(error).map((one) => warningLine({ ...one, what: `The dashboard is out of date. ${one.what}` }));
  }
}

/** GitHub has no conditional edit, so a slow run may overwrite a newer text. Hence it looks again after each write. */
async function writeUntilCurrent(context: ActionContext): Promise<void> {
  let written: string | undefined;
  for (let count = 0; count < MAX_WRITES; count++) {
    const { clusters, tip } = await fetchStatus(context);
    const { governance, findings } = await fetchGovernance(context, tip);
    const { issue } = (await context.ledger.read(Infinity)).dashboard();
    // A policy that cannot be read turns nothing off.
    if (!governance.policy.dashboard && (findings.length === 0 || issue === undefined))
      return closeDashboard(context, issue);
    const text = dashboardText(clusters, governance.policy.commandPrefix);
    if (text === written || !(await writeDashboard(context, issue, text))) return;
    written = text;
  }
}

/** False when it had that text already. */
async function writeDashboard(context: ActionContext, recorded: number | undefined, text: string): Promise<boolean> {
  const known = recorded === undefined ? undefined : await readIssueUnlessGone(context, recorded);
  const { number, open, body } = known ?? (await openDashboard(context, recorded, text));
  if (open && body.replaceAll("\r\n", "\n").replace(MARKER, "").trim() === text) return !known;
  await context.forge.editIssue(number, { title: DASHBOARD_TITLE, body: withMarker(text, number), open: true });
  return true;
}

function withMarker(text: string, id: number | string): string {
  return `${text}\n\n<!-- slipway:dashboard ${id} -->`;
}

async function listDashboards({ forge }: ActionContext): Promise<Issue[]> {
  return (await forge.botIssues()).filter(({ body }) => MARKER.test(body)).sort((a, b) => a.number - b.number);
}

/** Takes one that a run opened just before it died, or opens one. Of runs that race, the ledger picks the first. */
async function openDashboard(context: ActionContext, gone: number | undefined, text: string): Promise<Issue> {
  const { forge, ledger, run, job, host } = context;
  const body = withMarker(text, digestOf([run, job, host.clock.now()]));
  const own = (await listDashboards(context))[0] ?? (await forge.createIssue({ title: DASHBOARD_TITLE, body }));
  const chosen = await ledger.update(`Make #${own.number} the dashboard`, (snapshot) => {
    const { issue } = snapshot.dashboard();
    if (issue !== gone && issue !== undefined) return { result: issue };
    return { write: { dashboard: moveDashboard(own.number) }, result: own.number };
  });
  if (chosen === own.number) return own;
  await forge.closeIssue(own.number);
  return forge.issue(chosen);
}

/** A run that lost such a race may have died before it could close its own. */
async function closeOthers(context: ActionContext): Promise<void> {
  const open = await listDashboards(context);
  const { issue } = (await context.ledger.read(Infinity)).dashboard();
  for (const { number } of open) if (issue !== undefined && number !== issue) await context.forge.closeIssue(number);
}

/** The policy has turned it off. */
async function closeDashboard(context: ActionContext, issue: number | undefined): Promise<void> {
  if (issue === undefined) return;
  if ((await readIssueUnlessGone(context, issue))?.open) await context.forge.closeIssue(issue);
  await context.ledger.update("Close the dashboard", (snapshot) => ({
    write: snapshot.dashboard().issue === issue ? { dashboard: moveDashboard(undefined) } : undefined,
    result: undefined,
  }));
}
