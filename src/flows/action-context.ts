import type { Push } from "../event/trigger.ts";
import { matchesAny } from "../lib/pattern.ts";
import type { Forge, RunId } from "../model/forge.ts";
import type { Host } from "../model/host.ts";
import type { BatchedLedger } from "../model/ledger.ts";
import type { Notifier } from "../model/notice.ts";
import { Problem } from "../model/problem.ts";
import type { Repo } from "../model/repo.ts";
import type { OriginFinder } from "./default-branch/commit-origins.ts";

/** All that a run of the action works with. */
export interface ActionContext {
  host: Host;
  forge: Forge;
  repo: Repo;
  ledger: BatchedLedger;
  origins: OriginFinder;
  /** The default branch. */
  branch: string;
  run: RunId;
  /** Distinguishes this job from the others of its run. The post step has the same one. */
  job: string;
  url?: string;
  /** The push that started the run. */
  push?: Push;
  /** The `clusters` input, as patterns. */
  only?: string[];
  /** This job has the credentials for applying, so it leaves planning unapproved code to another job. */
  appliesOnly?: boolean;
  /** This job can have another run started, on the default branch. */
  canChainRun?: boolean;
  parallel: number;
  /** How many finished threads are worth a pruning, and journal entries an archiving, in place of the defaults. */
  pruneBatch?: number;
  assetsParent?: string;
  /** A plan's checkout is made meanwhile, and its engines wait for this. */
  announced?: Promise<void>;
  /** Set with the input `notify-url`. */
  notifier?: Notifier;
  /** In a run of many clusters: gives the others a moment to get to the same kind of push, so that they share it. */
  waitForOthers?(push: "ledger" | "assets"): Promise<void>;
  /** This job posts the outcomes of its own applies, as `mode: auto` does. */
  reportsOwnWork?: boolean;
  /** Called before the first lock is taken, so that the post step knows that it may have a lock to release. */
  onLock(): void;
  /** Called with a commit whose status is "Planning", so that the post step can end that if this step does not. */
  onPlanning?(commit: string): void;
}

export async function fetchTip({ repo, branch }: Pick<ActionContext, "repo" | "branch">): Promise<string> {
  const tip = await repo.tip(branch);
  if (tip !== undefined) return tip;
  throw new Problem({
    what: `The default branch, ${branch}, was not found in the repository.`,
    fix: "Check that the job's token has `contents: write`, and run it again.",
  });
}

export function isSelected({ only }: Pick<ActionContext, "only">, cluster: string): boolean {
  return !only || matchesAny(only, cluster);
}

/** Where a cluster is checked out. Plan and apply share the path, so that paths in a plan stay valid. */
export function checkoutName(cluster: string): string {
  return `cluster-${cluster}`;
}
