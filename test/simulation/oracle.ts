import { describe, fileOf, SETTINGS, type ObjectChange } from "./cloud.ts";
import { findCover } from "./cover.ts";
import type { Thread } from "./github.ts";
import type { Job, Machine } from "./runner.ts";
import { Violation } from "./scheduler.ts";
import { isIgnored, readRules, readSpec, type NameRule } from "./specs.ts";
import { BY_RULE, isFor, Transcript, type Allowance, type SignOff } from "./transcript.ts";
import type { World } from "./world.ts";

const UNAPPROVED = "nothing unapproved";
const UNSEEN = "nothing off the screen";
const VOIDED = "break-glass voids approvals";
const RULE_CHECKS = { apply: "a manual cluster waits for /apply", requireLgtm: "nothing without its /lgtm" };

/**
 * Judges what the engines do from what people saw and typed, and from git. It reads nothing of the ledger and uses
 * none of Slipway's code. Where a race leaves room for doubt, Slipway has the benefit of it.
 */
export class Oracle {
  private readonly transcript: Transcript;
  /** Clusters, and files by path and by text, that have run or were adopted; and settings that Slipway itself has written. */
  private readonly accepted = new Set<string>();
  private readonly written = new Set<string>();
  private readonly writers = new Map<string, Machine>();
  private readonly lastApplies = new Map<string, { at: number; machine: Machine; commit?: string }>();
  private readonly removedAt = new Map<string, string>();
  private readonly covers = new Map<ObjectChange, Allowance[]>();
  /** The script that a job has begun and not finished, which that job may try again whatever its plan then prints. */
  private readonly openScripts = new Map<Job, ObjectChange>();
  /** When the CLI's plan was confirmed; and by cluster, that time for the last break-glass that went ahead. */
  private readonly confirmedAt = new Map<Machine, number>();
  private readonly voidBefore = new Map<string, number>();

  constructor(private readonly world: World) {
    this.transcript = new Transcript(world);
  }

  private fail(check: string, detail: string): void {
    this.world.scheduler.fail(new Violation(check, detail));
  }

  accept(cluster: string, commit: string): void {
    this.accepted.add(cluster);
    this.acceptFiles(cluster, commit);
  }

  /** A run on the default branch has said that the cluster matches, so it has a record from now on. */
  onAdopted(cluster: string): void {
    this.accept(cluster, this.world.git.main[0]);
  }

  private acceptFiles(cluster: string, commit: string): void {
    // What was there before Slipway needs no approval either, when a force-push brings it back.
    const inputs = [this.world.git.main[0], commit].flatMap((one) => this.inputsOf(cluster, one));
    for (const [path, text] of inputs) this.accepted.add(path).add(`${path} ${text}`);
  }

  private inputsOf(cluster: string, commit: string): [string, string][] {
    return Object.entries(this.world.git.get(commit).files).filter(([path]) => path.startsWith(cluster));
  }

  /** Gives the note by which this plan can be told in a comment. */
  onPlan(cluster: string, commit: string, changes: ObjectChange[], createsCluster = false): string {
    // A cluster with no record whose plan is empty is taken as it is.
    if (changes.length === 0 && !this.world.recorded && this.world.git.wasOnMain(commit))
      this.acceptFiles(cluster, commit);
    return this.transcript.notePlan({ cluster, changes, createsCluster });
  }

  /** Somebody has just typed a command. */
  onCommand(thread: Thread, by: string, line: string): void {
    this.transcript.recordCommand(thread, by, line);
  }

  onRuleMatched(thread: Thread, cluster: string, commit: string, changes: ObjectChange[]): void {
    this.transcript.recordRuleMatch(thread, cluster, commit, changes);
  }

  onMerge(thread: Thread): void {
    const { transcript } = this;
    transcript.recordScreen(thread);
    const isShown = ({ change }: Allowance) =>
      transcript.onScreen.some((one) => one.thread === thread && describe(one.change) === describe(change));
    if (transcript.allowances.some((one) => one.approval?.thread === thread && !isShown(one)))
      this.world.count("merge with an approved change off the screen");
  }

  /** Somebody has just said yes to the CLI's plan. */
  onConfirm(job: Job, shown: string, allowDestroy: boolean): void {
    this.transcript.recordConfirmation(job, shown, allowDestroy);
    this.confirmedAt.set(job.machine, this.world.scheduler.now);
  }

  /** A break-glass has begun to apply, or has ended well. */
  onBreakGlass({ machine }: Job, cluster: string): void {
    this.voidBefore.set(cluster, this.confirmedAt.get(machine) ?? 0);
  }

  wasUnlockedSince(cluster: string, time: number): boolean {
    return this.transcript.unlocks.some((unlock) => isFor(unlock, cluster) && unlock.at > time);
  }

  private isVoid({ at }: SignOff, cluster: string): boolean {
    return at < (this.voidBefore.get(cluster) ?? 0);
  }

  /** Whether an approval holds for a job. It must know all that was said before it began, or before its last apply ended. */
  private isInForce({ thread, cancelledAt }: SignOff, { machine }: Job, cluster: string, commit: string): boolean {
    const last = this.lastApplies.get(cluster);
    const knownUpTo = last?.machine === machine ? last.at : machine.startedAt;
    const held = this.transcript.holds.some((hold) => hold.thread === thread && hold.from < knownUpTo && !hold.until);
    return this.world.answersFor(thread, commit) && !held && (cancelledAt ?? Infinity) > knownUpTo;
  }

  /** The last commit up to `commit` that changed one of these files. */
  private findOrigin(paths: string[], commit: string): string {
    const history = this.world.git.history({ tip: commit });
    return (history.findLast((one) => one.paths.some((path) => paths.includes(path))) ?? history[0]).id;
  }

  /** Code runs with an apply's rights: each file must have run before, or come from an approved thread. */
  onCodeRun(job: Job, cluster: string, commit: string): void {
    const { git, github, reservations } = this.world;
    // Whoever breaks the glass answers for their working tree.
    if (job.cli) return this.accept(cluster, commit);
    if (!git.wasOnMain(commit) && !reservations.pullOf(commit))
      return this.fail(UNAPPROVED, `${job.name} applies a commit that is not merged`);
    // A cluster with no record starts at the triggering push: what came before is held to its plan alone.
    if (!this.accepted.has(cluster)) return this.accept(cluster, commit);
    for (const [path, text] of this.inputsOf(cluster, commit)) {
      if (this.accepted.has(`${path} ${text}`)) continue;
      const origin = this.findOrigin([path], commit);
      const ahead = reservations.pullOf(origin);
      const pull = ahead ?? github.threads.find(({ landed }) => landed?.commits.includes(origin));
      // An edit needs no approval if the spec ignored its file both before and after the merge.
      const merged = (ahead ? undefined : pull?.landed?.commits) ?? [origin];
      const ends = [git.get(merged[0]).parents[0] ?? origin, merged.at(-1)!];
      if (ends.every((end) => isIgnored(git.get(end).files, cluster, path))) {
        this.world.count("ignored file ran");
        continue;
      }
      const saw = ({ thread, commit: shown }: SignOff) =>
        git.isAncestor(origin, shown) || (thread === pull && git.get(shown).files[path] === text);
      const vouches = (one: SignOff) => (one.thread === pull || one.thread.issue) && isFor(one, cluster) && saw(one);
      const what = `${job.name} runs ${path} of ${origin.slice(0, 7)}`;
      const approvals = this.transcript.approvals.filter(vouches);
      if (approvals.length === 0) this.fail(UNAPPROVED, `${what}, which nobody approved`);
      if (approvals.every((one) => this.isVoid(one, cluster))) this.fail(VOIDED, what);
      this.checkRules(what, cluster, commit, { origin, hasLgtm: this.transcript.lgtms.some(vouches) });
    }
    this.accept(cluster, commit);
  }

  /** What the policy asks beyond an approval, under each of the cluster's names. */
  private checkRules(what: string, cluster: string, commit: string, change: { origin: string; hasLgtm: boolean }) {
    const { files } = this.world.git.get(commit);
    const { name } = readSpec(files, cluster);
    const mergedAt = this.world.landedAt.get(change.origin) ?? 0;
    const hasApply = this.transcript.applies.some((one) => isFor(one, cluster) && one.at >= mergedAt);
    const check = (key: keyof NameRule & keyof typeof RULE_CHECKS, isMet: boolean) => {
      const names = readRules(files, cluster).flatMap((rule) => (rule[key] ? rule.clusters : []));
      if (names.length === 0) return;
      const inherited = !names.includes(name);
      this.world.count(inherited ? "rule of a former name met" : `rule ${key} met`);
      if (isMet) return;
      this.fail(
        inherited ? "the rules of both names hold" : RULE_CHECKS[key],
        `${what}, despite ${key} for ${names[0]}`,
      );
    };
    check("apply", hasApply);
    check("requireLgtm", change.hasLgtm);
  }

  onApplyStart(job: Job, cluster: string, commit: string, plannedAt: number): void {
    const { git } = this.world;
    const { machine, name, cli } = job;
    const [other, last] = [this.writers.get(cluster), this.lastApplies.get(cluster)];
    if (other) this.fail("one writer", `${name} applies ${cluster} while ${other.name} does`);
    if (last && last.at > plannedAt) this.fail("one writer", `${last.machine.name} applied after ${name} planned`);
    if (cli) this.onBreakGlass(job, cluster);
    else if (last?.commit && !git.isAncestor(last.commit, commit) && !git.dropped.has(last.commit)) {
      this.fail("nothing removed comes back", `${name} takes ${cluster} back to ${commit.slice(0, 7)}`);
    }
    this.writers.set(cluster, machine);
    const at = last?.machine === machine ? last.at : machine.startedAt;
    const merged = this.world.reservations.pullOf(commit) ? git.get(commit).parents[0] : commit;
    this.lastApplies.set(cluster, { at, machine, commit: cli ? last?.commit : merged });
  }

  onApplyEnd({ machine }: Job, cluster: string): void {
    this.writers.delete(cluster);
    this.lastApplies.set(cluster, { ...this.lastApplies.get(cluster)!, at: this.world.scheduler.now, machine });
  }

  /** The machine is gone, and its engines with it. */
  onMachineLost(machine: Machine): void {
    for (const [cluster, writer] of this.writers) if (writer === machine) this.writers.delete(cluster);
  }

  onChangeStart(job: Job, commit: string, change: ObjectChange): void {
    const cluster = change.key.split("/")[0];
    const what = `${job.name} would ${describe(change)}`;
    const { git } = this.world;
    const removed = change.action === "create" && !job.cli ? this.removedAt.get(change.key) : undefined;
    if (removed && git.isAncestor(commit, removed) && !git.dropped.has(removed))
      this.fail("nothing removed comes back", what);
    const judged = change.script ? this.findFirstTry(job, change) : change;
    const given = this.transcript.allowances.filter(
      ({ change: { key }, approval, terminal }) =>
        key === change.key &&
        (approval ? !job.cli && this.isInForce(approval, job, cluster, commit) : terminal === job.machine),
    );
    const unspent = given.filter((one) => !this.isSpent(one, cluster));
    const valid = unspent.filter(({ approval }) => !approval || !this.isVoid(approval, cluster));
    const coverFrom = (allowances: Allowance[]) => findCover(judged, allowances, this.written);
    // An approved replacement stays unspent if an approved update explains the change.
    const planned = valid.filter(({ deferred }) => !deferred);
    const cover =
      coverFrom(planned.filter((one) => one.change.action === change.action)) ?? coverFrom(planned) ?? coverFrom(valid);
    if (!cover) return this.fail(coverFrom(unspent) ? VOIDED : coverFrom(given) ? "nothing twice" : UNAPPROVED, what);
    this.covers.set(change, cover);
    if (job.cli) return;
    const isApproved = (thread: Thread) => given.some(({ approval }) => approval?.thread === thread);
    const shown = this.transcript.onScreen.filter((one) => one.change.key === change.key && isApproved(one.thread));
    // The screen may have shown more than is left to do, as when another pull request took part of it back.
    if (!findCover(judged, shown, this.written, { changedOnly: true })) this.fail(UNSEEN, what);
    const reviewed = valid.filter((one) => this.transcript.lgtms.some(({ thread }) => thread === one.approval?.thread));
    // A file that was added and removed again, and never ran, has no part in the change.
    const { files } = git.get(commit);
    // An object exists by its size alone, so no other setting causes its deletion.
    const paths = (change.script?.parts ?? [change]).flatMap(({ key, action, before, after }) =>
      (action === "delete" ? (["size"] as const) : SETTINGS).flatMap((setting) => {
        const path = fileOf(key, setting);
        return path in files || (this.accepted.has(path) && before?.[setting] !== after?.[setting]) ? path : [];
      }),
    );
    const origin = this.findOrigin(paths, commit);
    this.checkRules(what, cluster, commit, { origin, hasLgtm: coverFrom(reviewed) !== undefined });
  }

  private findFirstTry(job: Job, change: ObjectChange): ObjectChange {
    const first = this.openScripts.get(job) ?? change;
    this.openScripts.set(job, first);
    const { lines } = change.script!;
    if (new Set(lines).size < lines.length) this.world.count("script with a repeated line");
    if (lines.some((line) => !first.script!.lines.includes(line))) this.world.count("script retried with new lines");
    return first;
  }

  onChangeDone(job: Job, commit: string, change: ObjectChange): void {
    const { machine, cli } = job;
    const cover = this.covers.get(change) ?? [];
    for (const one of cover) one.spent = { at: this.world.scheduler.now, machine };
    if (change.script) {
      this.openScripts.delete(job);
      return this.world.count("did script");
    }
    if (change.action === "delete" && !cli && !this.world.reservations.pullOf(commit))
      this.removedAt.set(change.key, commit);
    for (const setting of SETTINGS) this.written.add(`${change.key} ${setting} ${change.after?.[setting]}`);
    this.world.count(`did ${change.action}${change.before?.tainted ? " of a tainted object" : ""}`);
    if (cover.some(({ approval }) => approval?.by === BY_RULE)) this.world.count("did what a plan rule let through");
    if (cover.some(({ deferred }) => deferred)) this.world.count(`did ${change.action} in a deferred stage`);
  }

  /** What a run did just before it died may be unknown to anyone. Whoever unlocks the cluster answers for that. */
  private isSpent({ spent }: Allowance, cluster: string): boolean {
    const unlocked = this.wasUnlockedSince(cluster, spent?.at ?? 0);
    return spent !== undefined && !(spent.machine.hadFault && unlocked);
  }
}
