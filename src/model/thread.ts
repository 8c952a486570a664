import { digestOf, type Digest } from "../lib/digest.ts";
import type { PlanPart } from "./part.ts";
import type { PlanRecord } from "./plan-record.ts";
import type { PreviewRequest } from "./preview.ts";
import type { Finding } from "./problem.ts";

/** One state of a thread's plan comment: a plan for each affected cluster, or the reason that there is none. */
export interface Revision {
  /** What `/approve --plan` names. */
  id: string;
  /** The pull request's head, or the default branch's tip once it is merged. */
  head: string;
  /** When planning began, so that a slow older plan never replaces a newer one. */
  startedAt: number;
  /** When an open pull request's plans were ready. The comment may have shown them from then on. */
  recordedAt?: number;
  /** IDs in `ThreadRecord.plans`, in the order in which their clusters are applied. */
  plans: Digest[];
  findings: Finding[];
  /** About the policy. They block nothing. */
  warnings?: Finding[];
  conflicts: string[];
  /** Nothing was planned, because nobody with write access has let the code of `head` run. */
  untrusted?: boolean;
  /** With `untrusted`: Dependabot started the run, so it is `/plan` that is missing, and not `/ok-to-test`. */
  dependabot?: boolean;
  /** A plan is missing, because its run or job was cancelled or died. */
  interrupted?: boolean;
  /** The plans of dependants are left to the fleet's next run. `request` is the time of the `/plan` that they answer. */
  partial?: { request?: number };
  /** The clusters that have no plan, because another pull request has reserved them. `names` ends with a former one. */
  reserved?: { names: string[]; pull: number }[];
  /** The run that made it. */
  url?: string;
}

/** `--allow-destroy` and `--allow-skew` */
export interface AllowFlags {
  allowDestroy: boolean;
  allowSkew?: boolean;
}

export interface Approval extends AllowFlags {
  by: string;
  cluster: string;
  plan: Digest;
  at: number;
  /** The review that it came from. */
  review?: number;
  /** `--emergency`. Once its one apply has `spent` it, it is an approval like any other. */
  emergency?: { reason: string; spent?: boolean };
}

export interface Hold {
  by: string;
  reason: string;
  at: number;
}

/** `/apply` */
export interface ApplyRequest {
  by: string;
  /** By GitHub's clock. Older ledgers lack it. */
  at?: number;
  skipAfter: boolean;
  /** `skipAfter` came from an approver, so it also ends a soak. */
  skipSoak?: boolean;
  untaint: string[];
}

/** `/plan --target` or `--stage` */
export interface PartRequest extends PlanPart {
  by: string;
  at: number;
}

/** What commands asked for, and no run has done yet. */
export interface Requests {
  plan?: { at: number; clusters: string[]; upgrade: boolean };
  /** Addresses by cluster. They stay in each plan until they are carried out. */
  replace: Record<string, string[]>;
  /** By cluster. Each stays until it is applied, or another `/plan` takes its place. */
  parts?: Record<string, PartRequest>;
  /** By cluster. */
  apply: Record<string, ApplyRequest>;
}

/** A pull request, or the cluster issue that stands in for one. Only the transitions in `state/` build or change one. */
export interface ThreadRecord {
  number: number;
  kind: "pull" | "issue";
  /** The author, or the pushers. */
  authors: string[];
  /** Once merged, and on an issue: the commit whose policy and owners apply to it. */
  policyAt?: string;
  /** Oldest first. The last is the current one. */
  revisions: Revision[];
  plans: Record<Digest, PlanRecord>;
  /** The plan comment. */
  comment?: number;
  /** The revision behind each text that Slipway wrote there lately, or was about to, by the text's digest. */
  commentTexts: { text: Digest; revision: string }[];
  /** Which revision was on show from when, by GitHub's clock. Oldest first. */
  shown: { revision: string; at: number }[];
  approvals: Approval[];
  /** `edits` is a digest of every plan's edits token. */
  lgtms: { by: string; edits: Digest }[];
  holds: Hold[];
  /** Commits that have `/ok-to-test`. */
  trustedCommits: string[];
  requests: Requests;
  previews?: PreviewRequest[];
  /** The labels that Slipway added, and so may remove. Older ledgers lack it. */
  labels?: string[];
  /** Counts the commands that ask a parked cluster to try again. */
  resumeCount: number;
  /** By cluster: counts those that ask only that one. */
  clusterResumeCounts?: Record<string, number>;
  /** Comments, and reviews with their states, that were processed. */
  seenComments: number[];
  seenReviews: Record<string, string>;
}

/** A revision's plans; by default the current one's. */
export function plansOf(thread: ThreadRecord, revision = thread.revisions.at(-1)): PlanRecord[] {
  return (revision?.plans ?? []).flatMap((id) => thread.plans[id] ?? []);
}

/** It has no say in the merge. On a cluster issue, a preview's teardown is a plan like any other. */
export function isPreviewPlan({ kind }: ThreadRecord, { previewOf }: PlanRecord): boolean {
  return kind === "pull" && previewOf !== undefined;
}

export function planFor(thread: ThreadRecord, cluster: string, revision?: Revision): PlanRecord | undefined {
  return plansOf(thread, revision).find(({ plan }) => plan.cluster === cluster);
}

/** The thread's newest plan of a cluster, also from before a conflict or a commit that was not planned. */
export function latestPlan(thread: ThreadRecord, cluster: string): PlanRecord | undefined {
  return thread.revisions.flatMap((revision) => planFor(thread, cluster, revision) ?? []).at(-1);
}

/** The revision has no plan of the cluster, because another pull request had reserved it. */
export function isReservedIn(revision: Revision | undefined, cluster: string): boolean {
  return revision?.reserved?.some(({ names }) => names.includes(cluster)) ?? false;
}

/** The `/plan` that waits for this cluster, if any. */
export function planRequestFor({ requests: { plan } }: ThreadRecord, cluster: string): Requests["plan"] {
  return plan && (plan.clusters.length === 0 || plan.clusters.includes(cluster)) ? plan : undefined;
}

/** How many commands on the thread have asked this cluster to try again. */
export function resumeCountFor(thread: ThreadRecord | undefined, cluster: string): number {
  const counts = thread?.clusterResumeCounts ?? {};
  return (thread?.resumeCount ?? 0) + ((Object.hasOwn(counts, cluster) ? counts[cluster] : undefined) ?? 0);
}

export function applyRequestFor({ requests: { apply } }: ThreadRecord, cluster: string): ApplyRequest | undefined {
  return Object.hasOwn(apply, cluster) ? apply[cluster] : undefined;
}

export function replacementsFor({ requests: { replace } }: ThreadRecord, cluster: string): string[] {
  return (Object.hasOwn(replace, cluster) ? replace[cluster] : undefined) ?? [];
}

/** One apply has one part, so among several threads the newest request counts. */
export function findPartRequest(
  threads: ThreadRecord[],
  cluster: string,
): { thread: ThreadRecord; request: PartRequest } | undefined {
  const all = threads.flatMap((thread) =>
    Object.entries(thread.requests.parts ?? {}).flatMap(([name, request]) =>
      name === cluster ? { thread, request } : [],
    ),
  );
  return all.sort((a, b) => a.request.at - b.request.at).at(-1);
}

/** `/lgtm` is given to a pull request's edits, and lasts while they stay the same. */
export function editsDigest(thread: ThreadRecord, revision?: Revision): Digest {
  const records = plansOf(thread, revision).filter((record) => !isPreviewPlan(thread, record));
  return digestOf(Object.fromEntries(records.map(({ plan, edits }) => [plan.cluster, edits.token])));
}
