import { readInputs } from "../../src/inputs/edits.ts";
import { newClusterRecord } from "../../src/state/cluster.ts";
import { Cloud, fileOf, PHASED, PLAIN, textOf, type Move } from "./cloud.ts";
import { Git, type Files } from "./git.ts";
import { GitHub } from "./github.ts";
import { MemoryLedger, type Without } from "./ledger.ts";
import { Oracle } from "./oracle.ts";
import { People } from "./people.ts";
import { randomOf, type Random } from "./random.ts";
import { Runner } from "./runner.ts";
import { Scheduler } from "./scheduler.ts";

export interface Options {
  without?: Without;
  /** In place of those that the seed draws. */
  odds?: Partial<World["odds"]>;
  /** Trace every call, not only what changes something. */
  verbose?: boolean;
  /** Counts how often each thing happened, across schedules. */
  counts?: Map<string, number>;
}

/** Everything in one schedule, all of it drawn from the seed. */
export class World {
  readonly random: Random;
  readonly scheduler: Scheduler;
  readonly ledger: MemoryLedger;
  readonly git = new Git();
  readonly cloud: Cloud;
  readonly github = new GitHub(this);
  readonly runner = new Runner(this);
  readonly people = new People(this);
  readonly oracle = new Oracle(this);

  readonly clusters: string[];
  /** As `CLUSTER/STAGE`. */
  readonly stages: string[];
  /** The ledger knows the clusters from the start. Otherwise they are new, or were made without Slipway. */
  readonly recorded: boolean;
  readonly hashKey?: string;
  readonly parallel: number;
  /** Of a run being dropped, late or repeated; of a call being its last; of a change failing; of changes by hand. */
  readonly odds: Record<"drop" | "late" | "repeat" | "strike" | "flake" | "meddle", number>;

  constructor(
    seed: number,
    private readonly options: Options,
  ) {
    const random = (this.random = randomOf(seed));
    this.scheduler = new Scheduler(random, options.verbose ?? false);
    this.ledger = new MemoryLedger(random.chance(0.03), options.without);
    this.cloud = new Cloud(random.chance(0.25) ? PHASED : PLAIN);
    this.clusters = random.chance(0.3) ? ["aa", "bb"] : ["aa"];
    this.stages = [...this.clusters.map((name) => `${name}/infra`), ...(random.chance(0.2) ? ["aa/apps"] : [])];
    this.recorded = random.chance(0.85);
    this.hashKey = random.chance(0.2) ? "a key" : undefined;
    this.parallel = random.between(1, 2);
    this.odds = {
      drop: random.pick([0, 0.1, 0.3]),
      late: random.pick([0, 0.1, 0.3]),
      repeat: random.pick([0, 0, 0.15]),
      strike: random.pick([0, 0.004, 0.012]),
      flake: random.pick([0, 0.15, 0.4]),
      meddle: random.pick([0, 0.1, 0.4]),
      ...options.odds,
    };
  }

  tally(what: string, line?: string): void {
    this.options.counts?.set(what, (this.options.counts.get(what) ?? 0) + 1);
    if (line) this.scheduler.log("", line);
  }

  /** The first commit, with what runs and what the ledger knows. */
  async found(): Promise<void> {
    const { git, cloud, random } = this;
    const [after, manual, running] = [random.chance(0.7), random.chance(0.05), this.recorded || random.chance(0.5)];
    const files: Files = manual ? { ".github/slipway.yaml": "rules: [{ apply: manual }]\n" } : {};
    for (const name of this.clusters) files[`${name}.slipway.yaml`] = this.specOf(name, after && name === "bb");
    for (const stage of this.stages) {
      files[`${stage}/main.tf`] = textOf(0);
      for (const name of ["x", "core"]) files[fileOf(`${stage}/${name}`, "size")] = textOf(1);
      for (const { key, after: settings } of running ? cloud.movesFor(stage, files) : []) cloud.create(key, settings!);
    }
    git.main.push(git.add([], files));
    const facts = { stages: this.stages, after, manual, running, recorded: this.recorded, ...this.odds };
    this.scheduler.log("", JSON.stringify(facts));
    for (const name of this.recorded ? this.clusters : []) {
      const converged = { commit: git.tip, inputs: await this.inputsOf(name), at: this.scheduler.now };
      this.ledger.storage.write({ clusters: [{ ...newClusterRecord(name), since: git.tip, converged }] });
      this.oracle.accept(name, git.tip);
    }
  }

  async inputsOf(name: string): Promise<string> {
    return (await readInputs(this.git.treeOf(this.git.tip), name)).digest;
  }

  stagesOf(cluster: string): string[] {
    return this.stages.filter((stage) => stage.startsWith(`${cluster}/`));
  }

  /** What is still to be changed for a cluster to match the default branch. */
  movesLeft(cluster: string): Move[] {
    const { files } = this.git.get(this.git.tip);
    const absent = files[`${cluster}.slipway.yaml`].includes("absent");
    return this.stagesOf(cluster).flatMap((stage) => this.cloud.movesFor(stage, absent ? {} : files));
  }

  private specOf(name: string, follows: boolean): string {
    return JSON.stringify({
      name,
      ...(follows && { after: ["aa"] }),
      retry: { attempts: 2, timeout: "1m", backoff: "5s" },
      stages: this.stagesOf(name).map((dir) => ({ name: dir.split("/")[1], terraform: { dir } })),
      assets: { dir: `assets/${name}` },
    });
  }
}
