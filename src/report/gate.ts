import { blockersOf, type Blocker, type Gate } from "../model/approval.ts";
import { destroys } from "../model/change.ts";
import { changesOf, GOVERNANCE, hasFailed } from "../model/plan.ts";
import { cut } from "./plain.ts";
import { approversOf, placeOf, plainVoice, type Voice } from "./voice.ts";
import { plural, series, shortSha } from "./words.ts";

/** The first kind that is present gives the verdict. A failure needs a fix; the others need only a person's word. */
const STATES: Record<Blocker["kind"], "failure" | "pending"> = {
  "bad-files": "failure",
  conflict: "failure",
  "plan-failed": "failure",
  objection: "failure",
  "needs-ok-to-test": "pending",
  "not-planned": "pending",
  held: "pending",
  "needs-unlock": "pending",
  "needs-approval": "pending",
  "needs-allow-destroy": "pending",
  "needs-lgtm": "pending",
  "team-unreadable": "pending",
  "not-covered": "pending",
  "pins-changed": "pending",
  "direct-push": "pending",
  "history-rewritten": "pending",
  "no-record": "pending",
  "inputs-changed": "pending",
  "not-confirmed": "pending",
  "needs-apply": "pending",
  "waits-for": "pending",
  elsewhere: "pending",
};

export interface Verdict {
  state: "success" | "pending" | "failure";
  title: string;
  /** What the status adds to the title. */
  hint?: string;
}

/** The gate's blockers, and what the plans themselves show, so that a failed plan can never read as fine. */
export function obstaclesOf(gate: Gate): Blocker[] {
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

export function clustersOf(blockers: Blocker[], ...kinds: Blocker["kind"][]): string[] {
  const named = blockers.flatMap((one) => (kinds.includes(one.kind) && "cluster" in one ? [one.cluster] : []));
  return [...new Set(named)];
}

function headlineOf(first: Blocker, all: Blocker[], voice: Voice): Omit<Verdict, "state"> {
  const { code, command } = voice;
  const clusters = clustersOf(all, first.kind);
  const names = series(clusters, voice.name, "and", 2);
  switch (first.kind) {
    case "bad-files": {
      const [finding] = first.findings;
      const hint = finding && `${finding.at ? `${code(placeOf(finding.at))}: ` : ""}${voice.text(finding.what)}`;
      return { title: `${plural(first.findings.length, "problem")} to fix`, hint };
    }
    case "conflict":
      return { title: "Conflicts with the base branch", hint: "merge or rebase, then push" };
    case "plan-failed":
      return { title: `Plan failed for ${names}` };
    case "objection":
      return { title: `Plan failed a check for ${names}`, hint: voice.text(first.finding.what) };
    case "needs-ok-to-test":
      return { title: "Waiting for an OK to test", hint: command("ok-to-test", shortSha(first.head)) };
    case "not-planned":
      return { title: "Waiting for a plan" };
    case "held":
      return { title: `On hold by ${code(first.by)}`, hint: voice.text(first.reason) };
    case "needs-approval":
      return clusters.length > 1
        ? { title: `Waiting for approval of ${names}` }
        : {
            title: `Waiting for ${plural(first.missing, "approval")}`,
            hint: `${names}, from ${approversOf(first.from, voice)}`,
          };
    case "needs-allow-destroy":
      return { title: "Waiting for approval to destroy", hint: command("approve", ...clusters, "--allow-destroy") };
    case "needs-lgtm":
      return { title: `Waiting for ${command("lgtm")}` };
    case "needs-apply":
      return { title: `Waiting for ${command("apply")}`, hint: names };
    case "needs-unlock":
      return { title: `Waiting for ${command("unlock")}`, hint: names };
    case "team-unreadable":
      return { title: `Cannot read the team ${code(first.team)}` };
    case "waits-for":
      return { title: `Waiting for ${series(first.after, voice.name, "and", 2)}` };
    default:
      return { title: "Waiting for approval", hint: names };
  }
}

export function isApproved({ clusters }: Gate): boolean {
  return clusters.some(({ approvedBy }) => approvedBy.length > 0);
}

export function verdictOf(gate: Gate, voice: Voice): Verdict {
  const all = obstaclesOf(gate);
  for (const [kind, state] of Object.entries(STATES)) {
    const first = all.find((blocker) => blocker.kind === kind);
    if (first) return { state, ...headlineOf(first, all, voice) };
  }
  if (gate.clusters.length === 0) return { state: "success", title: "No cluster is affected" };
  const people = [...new Set(gate.clusters.flatMap(({ approvedBy }) => approvedBy))];
  const title = isApproved(gate) ? `Approved by ${series(people, voice.code, "and", 3)}` : "No approval needed";
  return { state: "success", title };
}

export function gateStatus(gate: Gate, prefix: string): { state: Verdict["state"]; description: string } {
  const { state, title, hint } = verdictOf(gate, plainVoice(prefix));
  // GitHub refuses a description that holds a four-byte character.
  const description = (hint ? `${title}: ${hint}` : title).replace(/[\u{10000}-\u{10ffff}]/gu, "?");
  return { state, description: cut(description, 140) };
}

/** Each label is for fewer planned changes than its number. */
const SIZES = { "size/XS": 3, "size/S": 10, "size/M": 30, "size/L": 100, "size/XL": 500, "size/XXL": Infinity };

/** The labels that Slipway adds and removes. */
export const MANAGED_LABELS: readonly string[] = [
  "approved",
  "lgtm",
  "do-not-merge/hold",
  "needs-ok-to-test",
  "destructive",
  ...Object.keys(SIZES),
];

export function labelsOf(gate: Gate): string[] {
  const kinds = obstaclesOf(gate).map(({ kind }) => kind);
  const plans = gate.clusters.filter(({ cluster }) => cluster !== GOVERNANCE).map(({ record }) => record.plan);
  const changes = plans.flatMap((plan) => changesOf(plan));
  const apartFromApproval: Blocker["kind"][] = ["held", "needs-lgtm", "needs-apply", "waits-for", "needs-unlock"];
  const size = Object.entries(SIZES).find(([, below]) => changes.length < below)?.[0];
  return [
    ...(isApproved(gate) && kinds.every((kind) => apartFromApproval.includes(kind)) ? ["approved"] : []),
    ...(gate.lgtm ? ["lgtm"] : []),
    ...(kinds.includes("held") ? ["do-not-merge/hold"] : []),
    ...(kinds.includes("needs-ok-to-test") ? ["needs-ok-to-test"] : []),
    ...(changes.some(destroys) ? ["destructive"] : []),
    // A failed plan has no size.
    ...(size && plans.length > 0 && !plans.some(hasFailed) ? [size] : []),
  ];
}
