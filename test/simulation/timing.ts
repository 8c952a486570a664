import { isPreview } from "./preview-oracle.ts";
import type { Job } from "./runner.ts";
import { SECOND, START, Violation } from "./scheduler.ts";
import { clusterOf } from "./specs.ts";
import type { World } from "./world.ts";

export const MINUTE = 60 * SECOND;
/** Minutes after the start. Every cluster with windows has this one, in which a schedule's last checks are made. */
export const LAST_WINDOW = [12 * 60, 23 * 60];
/** Zones with no daylight saving, with their offsets in minutes. */
const ZONES = { UTC: 0, "Asia/Kolkata": 330, "Atlantic/Cape_Verde": -60 };

const ruledAs = (name: string) => (isPreview(name) ? "pv" : name);

/** Soaks, windows and freezes. Like the oracle, it judges from git, from what people typed and from what engines did. */
export class Timing {
  /** By cluster, in minutes after the start. */
  private readonly windows = new Map<string, number[][]>();
  private soakMs?: number;
  private readonly freezes: { cluster: string; from: number; until: number }[] = [];
  /** The clusters for which somebody has typed `--skip-after`. */
  private readonly skipped = new Set<string>();
  private readonly started = new Set<string>();
  private readonly ran = new Set<string>();
  private readonly changesAt: Record<string, number[]> = { aa: [], bb: [] };

  constructor(private readonly world: World) {}

  /** `follows`: the second cluster comes after the first. */
  drawRules(follows: boolean): object[] {
    const { random, clusters } = this.world;
    const rules: object[] = [{ approvalMaxAge: "8h" }];
    for (const cluster of clusters.filter(() => random.chance(0.4))) {
      const from = random.between(-5, 15);
      const spans = [[from, Math.max(from, 0) + random.between(2, 12)], LAST_WINDOW];
      const [timezone, offset] = random.pick(Object.entries(ZONES));
      const clock = (minutes: number) => new Date(START + (minutes + offset) * MINUTE).toISOString().slice(11, 16);
      this.windows.set(cluster, spans);
      const windows = spans.map(([opens, closes]) => ({ from: clock(opens), to: clock(closes), timezone }));
      rules.push({ clusters: cluster, windows });
    }
    if (follows && clusters.length > 1 && random.chance(0.8)) {
      this.soakMs = random.between(2, 12) * MINUTE;
      rules.push({ clusters: "bb", soak: `${this.soakMs / MINUTE}m` });
    }
    return rules;
  }

  isFrozen(): boolean {
    return this.freezes.some(({ until }) => until > this.world.scheduler.now);
  }

  onCommand(line: string): void {
    const { previews, scheduler } = this.world;
    const clusters = this.world.clusters.concat(previews.isOn ? "pv" : []);
    const [command, ...words] = line.split(" ");
    const named = words.map((word) => ruledAs(clusterOf(word))).filter((word) => clusters.includes(word));
    const length = Number(/--for (\d+)m/.exec(line)?.[1] ?? Infinity) * MINUTE;
    for (const cluster of named.length > 0 ? named : clusters) {
      if (command === "/freeze") this.freezes.push({ cluster, from: scheduler.now, until: scheduler.now + length });
      for (const freeze of command === "/unfreeze" ? this.freezes : [])
        if (freeze.cluster === cluster) freeze.until = Math.min(freeze.until, scheduler.now);
      if (words.includes("--skip-after")) this.skipped.add(cluster);
    }
  }

  onChangeDone(cluster: string): void {
    this.changesAt[cluster]?.push(this.world.scheduler.now);
  }

  /** An apply starts somewhere between the start of its job and its first plan, and any such moment will do. */
  onCodeRun(job: Job, cluster: string, commit: string): void {
    const { machine, name, cli } = job;
    const { scheduler, git, timed, emergencies } = this.world;
    const key = `${machine.name} ${cluster} ${commit}`;
    if (!timed || this.started.has(key)) return;
    this.started.add(key);
    const [first, last] = [machine.startedAt, scheduler.now];
    const isEmergency = !cli && emergencies.onStart(job, cluster, commit);
    const check = (what: string, event: string, isMet: boolean) => {
      if (cli) return;
      if (isMet) this.world.count(`start ${event}`);
      else if (isEmergency) emergencies.onWaitPassed(job, cluster);
      else scheduler.fail(new Violation(`nothing starts ${what}`, `${name} starts on ${cluster}`));
    };
    const freezes = this.freezes.filter((one) => one.cluster === ruledAs(cluster) && one.from < first);
    if (freezes.length > 0)
      check(
        "in a freeze",
        "after a freeze",
        freezes.every(({ until }) => until <= last),
      );
    const isOpen = ([opens, closes]: number[]) => last >= START + opens * MINUTE && first < START + closes * MINUTE;
    const windows = this.windows.get(cluster);
    if (windows) check("outside its window", "in a window", windows.some(isOpen));
    const landedAt = cluster === "bb" && !this.skipped.has(cluster) ? this.findSharedChange(commit) : undefined;
    if (this.soakMs && landedAt !== undefined) {
      const unchangedSince = Math.max(landedAt, ...this.changesAt.aa.filter((at) => at < first));
      check("before its soak", "after a soak", last - unchangedSince >= this.soakMs);
    }
    for (const [path, text] of Object.entries(git.get(commit).files))
      if (path.startsWith(cluster)) this.ran.add(`${path} ${text}`);
  }

  /** When the last merge or push landed that changed both clusters, if the second has not run its part. */
  private findSharedChange(commit: string): number | undefined {
    const { git, github, landedAt, recorded, reservations } = this.world;
    // A cluster with no record starts at the triggering push.
    if (!recorded) return undefined;
    const { files } = git.get(commit);
    const history = git.history({ tip: commit });
    const isNew = (path: string) =>
      files[path] !== git.get(git.main[0]).files[path] && !this.ran.has(`${path} ${files[path]}`);
    const times = Object.keys(files)
      .filter((path) => /^bb\/.*\.tf$/.test(path) && isNew(path))
      .flatMap((path) => {
        const origin = history.findLast(({ paths }) => paths.includes(path))!.id;
        const thread =
          reservations.pullOf(origin) ?? github.threads.find(({ landed }) => landed?.commits.includes(origin));
        const landed = thread?.landed?.commits.includes(origin) ? thread.landed.commits : undefined;
        // What is applied before the merge soaks from then.
        const askedAt = thread && reservations.isOn ? reservations.askedAt(thread) : undefined;
        // What a force-push has left of a rebase merge is commits like any others.
        const merged = landed && git.isAncestor(landed.at(-1)!, commit) ? landed : [origin];
        const paths = history.filter(({ id }) => merged.includes(id)).flatMap((one) => one.paths);
        return paths.some((other) => /^aa\/.*\.tf$/.test(other))
          ? Math.min(landedAt.get(origin) ?? Infinity, askedAt ?? Infinity)
          : [];
      });
    return times.length > 0 ? Math.max(...times) : undefined;
  }
}
