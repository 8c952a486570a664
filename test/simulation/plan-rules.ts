import type { ObjectChange } from "./cloud.ts";
import type { Thread } from "./github.ts";
import type { Random } from "./random.ts";
import type { Job } from "./runner.ts";
import type { World } from "./world.ts";

/** What the engine planned for one stage. */
interface SeenPlan {
  changes: ObjectChange[];
  changesOutput: boolean;
}

/** A rule with `plan` and `approvals: 0`. It judges by the engine's own plans what that rule lets through. */
export class PlanRules {
  private readonly kind?: "empty" | "no-destroy";
  /** By job, and then by `COMMIT STAGE`. */
  private readonly plans = new Map<Job, Map<string, SeenPlan>>();

  /** With no `random`, the policy has no such rule. */
  constructor(
    private readonly world: World,
    private readonly random?: Random,
  ) {
    this.kind = random?.pick(["empty", "no-destroy", "no-destroy"] as const);
  }

  drawRules(): object[] {
    return this.kind ? [{ plan: this.kind, approvals: 0 }] : [];
  }

  /** Reviewers count on the rule, whether or not it matches. */
  skipsReview(): boolean {
    return this.random?.chance(0.6) ?? false;
  }

  /** The rule approves a cluster's plan once every stage of it has been planned whole, and matches. */
  onPlan(job: Job, stage: string, commit: string, plan: SeenPlan): void {
    if (!this.kind) return;
    const { github, oracle } = this.world;
    const own = this.plans.get(job) ?? new Map<string, SeenPlan>();
    this.plans.set(job, own.set(`${commit} ${stage}`, plan));
    const cluster = stage.split("/")[0];
    const all = this.world.stagesOf(cluster).map((one) => own.get(`${commit} ${one}`));
    if (!all.every((one) => one && this.matches(one))) return;
    const changes = all.flatMap((one) => one!.changes);
    for (const thread of github.threads.filter((one) => this.mayBeFor(one, commit)))
      oracle.onRuleMatched(thread, cluster, commit, changes);
  }

  private matches({ changes, changesOutput }: SeenPlan): boolean {
    const isHarmless = ({ action, script }: ObjectChange) => !script && (action === "create" || action === "update");
    return !changesOutput && (this.kind === "empty" ? changes.length === 0 : changes.every(isHarmless));
  }

  /** A plan of the default branch may be for any pull request that it holds. */
  private mayBeFor({ pull, landed }: Thread, commit: string): boolean {
    const { git } = this.world;
    if (git.wasOnMain(commit)) return landed !== undefined && git.isAncestor(landed.commits[0], commit);
    return pull !== undefined && git.isAncestor(git.get(commit).parents.at(-1)!, pull.head);
  }
}
