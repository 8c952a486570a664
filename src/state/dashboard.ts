import { unlessThrown } from "../lib/unless-thrown.ts";
import type { DashboardRecord, LedgerSnapshot } from "../model/ledger.ts";

/** The issue is the dashboard from now on, or with `undefined` none is. */
export function moveDashboard(issue: number | undefined): DashboardRecord {
  return { issue };
}

/** A damaged record stops only the dashboard's own update, which says so. */
export function dashboardIssue(snapshot: LedgerSnapshot): number | undefined {
  return unlessThrown(() => snapshot.dashboard())?.issue;
}
