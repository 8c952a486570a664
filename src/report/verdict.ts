import { blockersOf, type Blocker, type Gate } from "../model/approval.ts";
import { hasFailed } from "../model/plan.ts";
import { locationText } from "./finding.ts";
import { describeApprovers, type Formatter } from "./formatter.ts";
import { joinList, plural, shortSha } from "./phrases.ts";
import { notAppliedTitle } from "./reservation.ts";

/** In order of priority: the first kind present decides the verdict. A failure needs a fix; the rest need a command. */
const BLOCKER_STATES: Record<Blocker["kind"], "failure" | "pending"> = {
  "bad-files": "failure",
  conflict: "failure",
  "plan-failed": "failure",
  objection: "failure",
  "needs-ok-to-test": "pending",
  reserved: "pending",
  "not-planned": "pending",
  held: "pending",
  "needs-unlock": "pending",
  "needs-approval": "pending",
  "needs-allow-destroy": "pending",
  "needs-allow-skew": "pending",
  "needs-lgtm": "pending",
  "team-unreadable": "pending",
  "not-covered": "pending",
  "rule-unmatched": "pending",
  "pins-changed": "pending",
  "key-mismatch": "pending",
  "direct-push": "pending",
  "history-rewritten": "pending",
  "no-record": "pending",
  "partly-applied": "pending",
  "upstream-changed": "pending",
  "unmerged-changes": "pending",
  "teardown-stopped": "pending",
  "reservation-ended": "pending",
  "inputs-changed": "pending",
  "not-confirmed": "pending",
  "needs-apply": "pending",
  "not-applied": "pending",
  "waits-for": "pending",
  elsewhere: "pending",
};

export interface GateVerdict {
  state: "success" | "pending" | "failure";
  title: string;
  /** Follows the title in the commit status. */
  hint?: string;
}

/** The gate's blockers, plus any that the plans imply, so that a failed plan is never shown as passing. */
export function collectBlockers(gate: Gate): Blocker[] {
  const implied = gate.clusters.flatMap(({ cluster, record: { plan }, blockers }): Blocker[] => {
    const lacks = (kind: Blocker["kind"]): boolean => !blockers.some((blocker) => blocker.kind === kind);
    return [
      ...(hasFailed(plan) && lacks("plan-failed") ? [{ kind: "plan-failed" as const, cluster }] : []),
      ...(lacks("objection")
        ? plan.objections.map((finding) => ({ kind: "objection" as const, cluster, finding }))
        : []),
    ];
  });
  return [...blockersOf(gate), ...implied];
}

export function clustersBlockedBy(blockers: Blocker[], ...kinds: Blocker["kind"][]): string[] {
  const named = blockers.flatMap((one) => (kinds.includes(one.kind) && "cluster" in one ? [one.cluster] : []));
  return [...new Set(named)];
}

function holdersIn(blockers: Blocker[]): number[] {
  return [...new Set(blockers.flatMap((one) => (one.kind === "reserved" ? one.pull : [])))];
}

function blockerTitle(first: Blocker, all: Blocker[], format: Formatter): Omit<GateVerdict, "state"> {
  const { code, command } = format;
  const clusters = clustersBlockedBy(all, first.kind);
  const names = joinList(clusters, format.name, "and", 2);
  switch (first.kind) {
    case "bad-files": {
      const [finding] = first.findings;
      const hint = finding && `${finding.at ? `${code(locationText(finding.at))}: ` : ""}${format.text(finding.what)}`;
      return { title: `${plural(first.findings.length, "problem")} to fix`, hint };
    }
    case "conflict":
      return { title: "Conflicts with the base branch", hint: "merge or rebase, then push" };
    case "plan-failed":
      return { title: `Plan failed for ${names}` };
    case "objection":
      return { title: `Plan failed a check for ${names}`, hint: format.text(first.finding.what) };
    case "needs-ok-to-test":
      return { title: "Waiting for an OK to test", hint: command("ok-to-test", shortSha(first.head)) };
    case "not-planned":
      if (first.partial) return { title: "Waiting for the plans of dependants" };
      return first.dependabot
        ? { title: `Waiting for ${command("plan")}`, hint: "Dependabot's changes are not planned unasked" }
        : { title: "Waiting for a plan" };
    case "held":
      return { title: `On hold by ${code(first.by)}`, hint: format.text(first.reason) };
    case "needs-approval":
      return clusters.length > 1
        ? { title: `Waiting for approval of ${names}` }
        : {
            title: `Waiting for ${plural(first.missing, "approval")}`,
            hint: `${names}, from ${describeApprovers(first.from, format)}`,
          };
    case "needs-allow-destroy":
      return { title: "Waiting for approval to destroy", hint: command("approve", ...clusters, "--allow-destroy") };
    case "needs-allow-skew":
      return { title: "Waiting for approval of a version skew", hint: command("approve", ...clusters, "--allow-skew") };
    case "needs-lgtm":
      return { title: `Waiting for ${command("lgtm")}` };
    case "needs-apply":
      return { title: `Waiting for ${command("apply")}`, hint: names };
    case "reserved":
      return { title: `Waiting for ${names}, reserved by ${joinList(holdersIn(all), (number) => `#${number}`)}` };
    case "not-applied":
      return notAppliedTitle(all, format);
    case "needs-unlock":
      return { title: `Waiting for ${command("unlock")}`, hint: names };
    case "team-unreadable":
      return { title: `Cannot read the team ${code(first.team)}` };
    case "waits-for":
      return { title: `Waiting for ${joinList(first.after, format.name, "and", 2)}` };
    default:
      return { title: "Waiting for approval", hint: names };
  }
}

export function isApproved({ clusters }: Gate): boolean {
  return clusters.some(({ approvedBy }) => approvedBy.length > 0);
}

export function gateVerdict(gate: Gate, format: Formatter): GateVerdict {
  const all = collectBlockers(gate);
  for (const [kind, state] of Object.entries(BLOCKER_STATES)) {
    const first = all.find((blocker) => blocker.kind === kind);
    if (first) return { state, ...blockerTitle(first, all, format) };
  }
  if (gate.clusters.length === 0) return { state: "success", title: "No cluster is affected" };
  const people = [...new Set(gate.clusters.flatMap(({ approvedBy }) => approvedBy))];
  const title = isApproved(gate) ? `Approved by ${joinList(people, format.code, "and", 3)}` : "No approval needed";
  return { state: "success", title };
}
