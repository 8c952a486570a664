import { describe, SETTINGS, type ObjectChange } from "./cloud.ts";
import { findCover } from "./cover.ts";
import type { Files } from "./git.ts";
import { planCommentsOn, type Thread } from "./github.ts";
import type { Job, Machine } from "./runner.ts";
import { SECOND, Violation } from "./scheduler.ts";
import type { Allowance } from "./transcript.ts";
import type { World } from "./world.ts";

export const TEMPLATE_STAGE = "pv/infra";
export const TTL_MINUTES = 20;

export const isPreview = (name: string) => name.startsWith("pv-pr-");

/** The template's files, where the cloud looks for those of the preview. */
export function filesOfPreview(files: Files, name: string): Files {
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [path.replace(/^pv\//, `${name}/`), text]));
}

/** Judges the engines of previews, as `Oracle` does the others: from what people saw and typed, and from git. */
export class PreviewOracle {
  /** As JSON, by the number in the note that is shown with each. */
  private readonly plans: string[] = [];
  private readonly approvedCode = new Set<string>();
  private readonly allowances: Allowance[] = [];
  private readonly written = new Set<string>();
  /** The IDs of objects that somebody else put into a preview's state. */
  private readonly foreign = new Set<string>();
  private readonly writers = new Map<string, Machine>();
  /** The previews that were cancelled, or whose pull request was closed or merged. */
  private readonly ended = new Set<string>();
  private readonly firstApprovedAt = new Map<string, number>();
  /** By preview: whether the last plan of an apply was of its teardown. */
  private readonly destroying = new Map<string, boolean>();

  constructor(
    private readonly world: World,
    readonly limit: number,
  ) {}

  private fail(check: string, detail: string): void {
    this.world.scheduler.fail(new Violation(check, detail));
  }

  private codeOf(name: string, commit: string): string {
    const { files } = this.world.git.get(commit);
    return JSON.stringify([name, Object.entries(files).filter(([path]) => path.startsWith("pv"))]);
  }

  listOwnObjects(): string[] {
    return [...this.world.cloud.objects].flatMap(([key, { id }]) =>
      isPreview(key) && !this.foreign.has(id) ? key : [],
    );
  }

  /** As `terraform import` would, while no engine runs there. */
  addForeignObject(name: string): void {
    const { cloud } = this.world;
    if (this.writers.has(name) || !this.listOwnObjects().some((key) => key.startsWith(`${name}/`))) return;
    const key = `${name}/infra/core`;
    cloud.create(key, { size: "9", label: "9", zone: "9" });
    this.foreign.add(cloud.objects.get(key)!.id);
    this.world.count("foreign object in a preview", `by hand, ${key} is imported`);
  }

  onEnd(pull: number): void {
    this.ended.add(`pv-pr-${pull}`);
  }

  onCommand(thread: Thread, by: string, line: string): void {
    if (line === "/preview cancel") this.onEnd(thread.number);
    if (!/^\/approve(?! cancel)/.test(line) || by === thread.pull?.author) return;
    for (const note of planCommentsOn(thread).flatMap(({ body }) => body.match(/(?<=previewed)\d+/g) ?? [])) {
      const { name, code, changes } = JSON.parse(this.plans[Number(note)]);
      const allowDestroy = line.includes("--allow-destroy");
      this.allowances.push(...changes.map((change) => ({ change, allowDestroy })));
      if (thread.pull) this.approvedCode.add(code);
      if (!this.firstApprovedAt.has(name)) this.firstApprovedAt.set(name, this.world.scheduler.now);
    }
  }

  onPlan(name: string, commit: string, changes: ObjectChange[]): string {
    const json = JSON.stringify({ name, code: this.codeOf(name, commit), changes });
    if (!this.plans.includes(json)) this.plans.push(json);
    return `previewed${this.plans.indexOf(json)}`;
  }

  onCodeRun(job: Job, name: string, commit: string, destroys = false): void {
    if (!this.approvedCode.has(this.codeOf(name, commit)))
      this.fail("a preview runs only approved code", `${job.name} runs ${commit.slice(0, 7)} in ${name}`);
    this.destroying.set(name, destroys);
    if (!destroys) return;
    const hasExpired = this.world.scheduler.now - this.firstApprovedAt.get(name)! >= TTL_MINUTES * 60 * SECOND;
    if (!this.ended.has(name) && !hasExpired) this.fail("no preview ends early", `${job.name} tears down ${name}`);
    this.world.count(this.ended.has(name) ? "teardown of an ended preview" : "teardown of an expired preview");
  }

  onApplyStart({ machine }: Job, name: string): void {
    const other = this.writers.get(name);
    if (other && !other.dead) this.fail("one writer", `${machine.name} applies ${name} while ${other.name} does`);
    this.writers.set(name, machine);
  }

  onApplyEnd(_job: Job, name: string): void {
    this.writers.delete(name);
  }

  onChangeStart(job: Job, _commit: string, change: ObjectChange): void {
    const what = `${job.name} would ${describe(change)}`;
    const names = new Set([...this.listOwnObjects(), change.key].map((key) => key.split("/")[0]));
    if (change.action === "create" && names.size > this.limit) this.fail("no more previews than the limit", what);
    if (names.size > 1) this.world.count("previews side by side");
    const isForeign = this.foreign.has(change.before?.id ?? "");
    if (change.action === "delete" && !isForeign && this.destroying.get(change.key.split("/")[0])) return;
    const allowances = this.allowances.filter((one) => one.change.key === change.key);
    if (!findCover(change, allowances, this.written))
      this.fail(isForeign ? "a teardown deletes only its own" : "nothing unseen in a preview", what);
  }

  onChangeDone(_job: Job, _commit: string, { key, action, after }: ObjectChange): void {
    for (const setting of SETTINGS) this.written.add(`${key} ${setting} ${after?.[setting]}`);
    this.world.count(`did ${action} in a preview`);
  }
}
