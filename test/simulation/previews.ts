import { fileOf, textOf } from "./cloud.ts";
import type { Edits, Files } from "./git.ts";
import { commandsNamedIn, planCommentsOn, type Thread } from "./github.ts";
import { PreviewOracle, TEMPLATE_STAGE, TTL_MINUTES } from "./preview-oracle.ts";
import type { Random } from "./random.ts";
import { SECOND, Violation } from "./scheduler.ts";
import type { World } from "./world.ts";

const LEFT = "no preview is left";
const MAX_ROUNDS = 8;

/** A template, `pv`, and pull requests that edit nothing else and try it in previews. */
export class Previews {
  readonly oracle: PreviewOracle;

  /** With no `random`, there is no template. */
  constructor(
    private readonly world: World,
    private readonly random?: Random,
  ) {
    this.oracle = new PreviewOracle(world, random?.pick([1, 2, 2]) ?? 0);
  }

  get isOn(): boolean {
    return this.random !== undefined;
  }

  /** The first commit's files, with the template and `maxPreviews`. */
  addTo(files: Files): Files {
    if (!this.isOn) return files;
    const spec = {
      name: "pv",
      preview: { ttl: `${TTL_MINUTES}m` },
      retry: { attempts: 2, timeout: "1m", backoff: "5s" },
      stages: [{ name: "infra", terraform: { dir: TEMPLATE_STAGE } }],
    };
    const policy = { ...JSON.parse(files[".github/slipway.yaml"] ?? '{"rules":[]}'), maxPreviews: this.oracle.limit };
    return {
      ...files,
      ".github/slipway.yaml": JSON.stringify(policy),
      "pv.slipway.yaml": JSON.stringify(spec),
      [`${TEMPLATE_STAGE}/main.tf`]: textOf(0),
      [fileOf(`${TEMPLATE_STAGE}/x`, "size")]: textOf(1),
    };
  }

  begin(): void {
    if (!this.isOn) return;
    const { people } = this.world;
    for (let pulls = this.random.between(1, 2); pulls > 0; pulls--) people.spawn(() => this.pullRequest());
    if (this.random.chance(0.3)) people.spawn(() => people.pause(400).then(() => people.pushToMain(this.drawEdits())));
  }

  /** `main.tf` stands for code that shows in no plan. */
  private drawEdits(): Edits {
    const { random } = this;
    const setting = () => fileOf(`${TEMPLATE_STAGE}/${random.pick(["x", "y"])}`, random.pick(["size", "size", "zone"]));
    return { [random.chance(0.25) ? `${TEMPLATE_STAGE}/main.tf` : setting()]: textOf(random.between(2, 8)) };
  }

  private async pullRequest(): Promise<void> {
    const { git, github, people, runner, scheduler } = this.world;
    const { random } = this;
    const head = people.commit(git.tip, this.drawEdits(), `opens #${github.threads.length + 1}`);
    const thread = github.open((number) => ({
      pull: { number, state: "open", author: "dev", head, baseBranch: "main", fork: false, labels: [] },
    }));
    const [pull, { number }] = [thread.pull!, thread];
    const pushed = () => runner.deliver({ kind: "pull", number, readOnly: false });
    pushed();
    await this.askAndApprove(thread);
    const steps = {
      push: async () => {
        const resize = { [fileOf(`${TEMPLATE_STAGE}/x`, "size")]: textOf(random.between(2, 8)) };
        pull.head = people.commit(pull.head, random.chance(0.6) ? resize : this.drawEdits(), `pushes to #${number}`);
        pushed();
        // The first may come before the new plan, or too soon after it.
        for (let approvals = random.pick([0, 1, 2, 2]); approvals > 0; approvals--) {
          await people.pause(200);
          people.comment(thread, "alice", "/approve");
        }
      },
      cancel: async () => {
        people.comment(thread, "dev", "/preview cancel");
        await people.pause(300);
        if (random.chance(0.6)) await this.askAndApprove(thread);
      },
      hold: async () => {
        people.comment(thread, "bob", "/hold");
        await people.pause(200);
        if (random.chance(0.6)) people.comment(thread, "bob", "/unhold");
      },
      retry: () => people.comment(thread, "dev", "/retry"),
      intrude: () => this.oracle.addForeignObject(`pv-pr-${number}`),
    };
    if (random.chance(0.4)) await people.pause(200).then(steps.push);
    for (let left = random.between(0, 3); left > 0; left--) {
      await people.pause(200);
      await steps[random.pick(["push", "push", "cancel", "hold", "retry", "intrude"])]();
    }
    await people.pause(300);
    if (random.chance(0.25)) return;
    if (random.chance(0.6) || !people.merge(thread)) {
      pull.state = "closed";
      scheduler.log("dev", `closes #${number}`);
    }
    this.oracle.onEnd(number);
    runner.deliver({ kind: "closed", number, readOnly: false });
    if (pull.state === "merged" || random.chance(0.8)) return;
    await people.pause(100);
    pull.state = "open";
    scheduler.log("dev", `reopens #${number}`);
    pushed();
    if (random.chance(0.5)) await this.askAndApprove(thread);
  }

  private async askAndApprove(thread: Thread): Promise<void> {
    const { people } = this.world;
    await people.pause(30);
    people.comment(thread, "dev", "/preview");
    const isShown = () => planCommentsOn(thread).some(({ body }) => body.includes("pv-pr-"));
    for (let waits = 0; waits < 4 && !isShown(); waits++) await people.pause(60);
    await people.pause(200);
    if (this.random.chance(0.15)) {
      this.world.count("preview reviewed");
      people.review(thread, "bob", "approved");
    } else people.comment(thread, "alice", "/approve");
  }

  /** With no more faults, the schedule ends each preview, or an issue says what to type. */
  async checkNoneIsLeft(): Promise<void> {
    const { github, people, runner, scheduler } = this.world;
    for (let round = 0; this.isOn && this.findLeft().length > 0; round++) {
      if (round === MAX_ROUNDS) throw new Violation(LEFT, this.findLeft().join("; "));
      scheduler.now += 2 * TTL_MINUTES * 60 * SECOND;
      runner.deliver({ kind: "sweep" });
      await scheduler.drain();
      for (const thread of github.threads.filter(({ issue }) => issue?.open && issue.title.includes("pv-pr-"))) {
        const said = [thread.issue!, ...thread.comments.filter(({ bot }) => bot)].map(({ body }) => body);
        const named = commandsNamedIn(said.join("\n")).filter((line) => !/--plan|\/plan/.test(line));
        if (named.length === 0) throw new Violation(LEFT, `#${thread.number} names no command`);
        this.world.count("teardown finished on its issue");
        scheduler.now += 60 * SECOND;
        people.comment(thread, "alice", ...named);
        await scheduler.drain();
      }
    }
  }

  private findLeft(): string[] {
    const { git, ledger } = this.world;
    const records = ledger.storage.snapshot().clusterNames();
    const names = [...records.map((name) => `the record ${name}`), ...git.branches.keys()];
    return [...this.oracle.listOwnObjects(), ...names.filter((name) => name.includes("pv-pr-"))];
  }
}
