import { describe, type ObjectChange } from "./cloud.ts";
import { isPreview } from "./preview-oracle.ts";
import type { Job } from "./runner.ts";
import { Violation } from "./scheduler.ts";
import { clusterOf } from "./specs.ts";
import type { World } from "./world.ts";

/** One try at one object. */
export interface Deed {
  change: ObjectChange;
  /** Nothing while it runs. */
  ending?: "done" | "failed" | "tainted";
  /** A later plan found nothing left to do. */
  settled?: boolean;
}

/** What the engines of one cluster did in one checkout, as they themselves know it. */
export interface EngineLog {
  job: Job;
  cluster: string;
  commit: string;
  isApply: boolean;
  /** What each stage's last plan had. */
  planned: Map<string, ObjectChange[]>;
  /** The same, within the targets. */
  targeted: Map<string, ObjectChange[]>;
  /** One list for each apply of a stage. */
  applies: Deed[][];
  isTold?: boolean;
}

/** What a comment says of one cluster. */
interface Claim {
  name: string;
  converged: boolean;
  partly: boolean;
  lines: { address: string; note: string }[];
}

/** Compares each outcome comment, as it is posted, with what the engines did. */
export class OutcomeJudge {
  private readonly logs = new Map<object, EngineLog>();

  constructor(private readonly world: World) {}

  /** The engines of one cluster run share `key`. A post step carries on the log of its main step. */
  logOf(key: object, about: Pick<EngineLog, "job" | "cluster" | "commit" | "isApply">): EngineLog {
    const isMainStep = ({ job, cluster }: EngineLog) => job.machine === about.job.machine && cluster === about.cluster;
    const known = about.job.post ? [...this.logs.values()].findLast(isMainStep) : this.logs.get(key);
    if (!known) this.logs.set(key, { ...about, planned: new Map(), targeted: new Map(), applies: [] });
    return known ?? this.logs.get(key)!;
  }

  onComment(job: Job, body: string): void {
    if (!body.includes("<!-- slipway:outcome ")) return;
    if (body.startsWith("## Partly applied")) this.world.count("partly applied");
    for (const claim of readClaims(body)) {
      const logs = [...this.logs.values()].filter(({ cluster }) => cluster === clusterOf(claim.name));
      // A later run may tell of an apply that converged, in whole or in its part.
      const candidates = claim.converged
        ? logs.filter(
            (log) => body.includes(this.nameOf(log)) && hasConverged(claim.partly ? log.targeted : log.planned),
          )
        : logs.filter((log) => log.job.machine.run.run === job.machine.run.run);
      // A post step knows only the apply that was running.
      const accounts = candidates.flatMap(({ applies }) => [applies.flat(), ...(job.post ? applies.slice(-1) : [])]);
      const last = logs.findLast((log) => log.isApply && log.job === job);
      const owesAccount = last && !last.isTold && last.applies.flat().length > 0;
      if (
        !claim.converged && claim.lines.length === 0 ? owesAccount : !accounts.some((one) => this.agrees(claim, one))
      ) {
        const deeds = (last ?? logs.findLast(({ isApply }) => isApply))?.applies.flat() ?? [];
        const did = deeds.map(({ change, ending }) => `${describe(change)}: ${ending}`).join("; ");
        const detail = `${job.name} says ${JSON.stringify(claim)}, and the engine last did: ${did || "nothing"}`;
        this.world.scheduler.fail(new Violation("outcomes are true", detail));
      }
      if (last) last.isTold = true;
      for (const { note } of claim.lines)
        this.world.count(`outcome: ${/destroyed|tainted|failed|never started/.exec(note)?.[0] ?? "done"}`);
    }
  }

  /** A merge that is on no branch goes by its pull request's head. */
  private nameOf({ cluster, commit }: EngineLog): string {
    const { git, reservations } = this.world;
    return (isPreview(cluster) || reservations.pullOf(commit) ? git.get(commit).parents[1] : commit).slice(0, 7);
  }

  /** Each object that was touched has a true line, and the other lines claim nothing. Stages may share an address. */
  private agrees({ lines }: Claim, deeds: Deed[]): boolean {
    const match = ([key, ...keys]: string[], left: Claim["lines"]): boolean => {
      if (key === undefined) return left.every(({ note }) => /never started|not applied/.test(note));
      const own = deeds.filter(({ change }) => change.key === key);
      const fits = ({ address, note }: Claim["lines"][number]) =>
        address === this.world.cloud.addressOf(key) && isTrueOf(note, own);
      return left.some((line, index) => fits(line) && match(keys, left.toSpliced(index, 1)));
    };
    return match([...new Set(deeds.map(({ change }) => change.key))], lines);
  }
}

function hasConverged(planned: EngineLog["planned"]): boolean {
  return [...planned.values()].every((changes) => changes.length === 0);
}

/** Whether a line's note is true of the tries at its object. */
function isTrueOf(note: string, deeds: Deed[]): boolean {
  const { ending, settled } = deeds.at(-1)!;
  if (!/destroyed|tainted$|failed|unknown|never started|not applied/.test(note)) return ending === "done" || !!settled;
  if (ending === "done" || /never started|not applied/.test(note)) return false;
  // This engine destroys an object before it creates the new one.
  if ((deeds[0].change.action === "replace") !== note.includes("destroyed")) return false;
  return note.includes("unknown") || (ending === "tainted") === note.endsWith("tainted");
}

/** The title speaks for one cluster, and a table for several. */
function readClaims(body: string): Claim[] {
  const rows = [...body.matchAll(/^\| ((?:aa|bb)2?|pv-pr-\d+) \| (.*?) \|/gm)].map(([, name, result]) => ({
    name,
    result,
  }));
  const [, result, name] = /^## (.*?)\b((?:aa|bb)2?|pv-pr-\d+)\b/.exec(body) ?? [];
  return (rows.length > 0 ? rows : [{ name, result }]).map(({ name, result }) => {
    if (!name) throw new Error(`This outcome names no cluster: ${body}`);
    const details = new RegExp(`<b>${name}</b>[^]*?</details>`).exec(body)?.[0] ?? "";
    const lines = [...details.matchAll(/^[-+~!] \w+ (\S+)(?: {2}# (.*))?$/gm)];
    return {
      name,
      converged: /^(Applied|Partly applied|Nothing to apply|No changes|Superseded|Torn down)/.test(result),
      partly: result.startsWith("Partly applied"),
      lines: lines.map(([, address, note = ""]) => ({ address, note })),
    };
  });
}
