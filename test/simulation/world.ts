import { readInputs } from "../../src/inputs/read-inputs.ts";
import { newClusterRecord } from "../../src/state/cluster.ts";
import { Cloud, fileOf, outputIn, PHASED, PLAIN, textOf, type ObjectChange } from "./cloud.ts";
import { Dashboard } from "./dashboard.ts";
import { Emergencies } from "./emergencies.ts";
import { Git, type Edits, type Files } from "./git.ts";
import { GitHub, type Thread } from "./github.ts";
import { MemoryLedger, type LedgerSafeguard } from "./ledger.ts";
import { Operator } from "./operator.ts";
import { Oracle } from "./oracle.ts";
import { OutcomeJudge } from "./outcomes.ts";
import { Parts } from "./parts.ts";
import { People } from "./people.ts";
import { PlanRules } from "./plan-rules.ts";
import { Previews } from "./previews.ts";
import { randomOf, type Random } from "./random.ts";
import { Reservations } from "./reservations.ts";
import { Runner } from "./runner.ts";
import { Scheduler } from "./scheduler.ts";
import {
  DEPENDENT_STAGE,
  drawRules,
  READING_STAGE,
  readSpec,
  REMOTE_STATE,
  SCRIPT_STAGE,
  writePolicy,
  writeSpec,
  type UpstreamRead,
} from "./specs.ts";
import { Timing } from "./timing.ts";

export interface Odds {
  /** Of a run being dropped, late or repeated. */
  drop: number;
  late: number;
  repeat: number;
  /** Of a fault hitting a run at any one call. */
  runFault: number;
  /** Of a fleet's job being rejected. */
  rejectJob: number;
  /** Of a pull request having `/plan --replace`. */
  replace: number;
  /** Of the cloud refusing a change. */
  cloudError: number;
  /** Of a schedule having these. */
  manualChange: number;
  policy: number;
  rename: number;
  breakGlass: number;
  driftRepair: number;
  script: number;
  ignore: number;
  closeIssue: number;
  forcePush: number;
  fleet: number;
  prune: number;
  /** Of the second cluster reading an output of the first. */
  upstream: number;
  /** Of a schedule having a soak, windows or freezes. */
  timing: number;
  /** Of a schedule having a template, and pull requests with previews. */
  preview?: number;
  /** Of the policy turning the dashboard on. */
  dashboard?: number;
  /** Of a schedule having emergencies, which brings time along; a rule with `plan`; and partial plans. */
  emergency?: number;
  planRule?: number;
  part?: number;
  /** Of the policy having `apply: before-merge`. */
  beforeMerge?: number;
}

const PRUNE_ODDS = 0.08;
const TIMING_ODDS = 0.2;
const RARE_ODDS = { emergency: 0.03, planRule: 0.03, part: 0.03, beforeMerge: 0.04, preview: 0.04 };

export interface Options {
  without?: LedgerSafeguard;
  /** In place of those that the seed draws. */
  odds?: Partial<Odds>;
  /** What every commit does, in place of edits that the seed draws. */
  edits?: Edits;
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
  readonly dashboard: Dashboard;
  readonly github = new GitHub(this);
  readonly runner = new Runner(this);
  readonly people = new People(this);
  readonly operator = new Operator(this);
  readonly oracle = new Oracle(this);
  readonly timing = new Timing(this);
  readonly outcomes = new OutcomeJudge(this);
  readonly emergencies: Emergencies;
  readonly planRules: PlanRules;
  readonly parts: Parts;
  readonly reservations: Reservations;
  /** When each commit reached the default branch. */
  readonly landedAt = new Map<string, number>();

  /** By their first names. */
  readonly clusters: string[];
  /** As `CLUSTER/STAGE`. */
  readonly stages: string[];
  /** One stage reads an output of another, and is deferred when that changes. */
  readonly varsFrom: boolean;
  /** How one cluster reads an output of the other, if it does. */
  readonly upstream?: UpstreamRead;
  /** The ledger knows the clusters from the start. Otherwise they are new, or were made without Slipway. */
  readonly recorded: boolean;
  /** The repository has the fleet workflow, and not `mode: auto`. */
  readonly fleet: boolean;
  /** The ledger is in its stored format, and threads leave its tip: each that a run finds finished, and any that is idle. */
  readonly prunes: boolean;
  readonly timed: boolean;
  readonly hashKey?: string;
  readonly parallel: number;
  readonly odds: Odds;
  readonly previews: Previews;

  constructor(
    seed: number,
    readonly options: Options,
  ) {
    const random = (this.random = randomOf(seed));
    this.scheduler = new Scheduler(random, options.verbose ?? false);
    this.prunes = random.chance(options.odds?.prune ?? PRUNE_ODDS);
    this.ledger = new MemoryLedger(this.prunes, options.without, (what) => this.count(what));
    this.cloud = new Cloud(random.chance(0.25) ? PHASED : PLAIN);
    this.dashboard = new Dashboard(this, seed);
    // Each has a generator of its own, so that it leaves alone the schedules that do not have it.
    const drawFeature = (key: keyof typeof RARE_ODDS, salt: number) => {
      const own = randomOf(seed ^ salt);
      return own.chance(options.odds?.[key] ?? RARE_ODDS[key]) ? own : undefined;
    };
    const onCall = drawFeature("emergency", 0x3e6e7a11);
    this.emergencies = new Emergencies(this, onCall);
    this.planRules = new PlanRules(this, drawFeature("planRule", 0x51a9c3d7));
    this.parts = new Parts(this, drawFeature("part", 0x2b7e1516));
    this.reservations = new Reservations(this, drawFeature("beforeMerge", 0x6c0ffee5));
    this.previews = new Previews(this, drawFeature("preview", 0x70726576));
    this.timed = random.chance(options.odds?.timing ?? TIMING_ODDS) || onCall !== undefined;
    this.clusters = random.chance(this.timed ? 0.7 : 0.3) ? ["aa", "bb"] : ["aa"];
    this.stages = [...this.clusters.map((name) => `${name}/infra`), ...(random.chance(0.25) ? [DEPENDENT_STAGE] : [])];
    this.varsFrom = this.stages.includes(DEPENDENT_STAGE) && random.chance(0.6);
    this.recorded = random.chance(0.85);
    this.hashKey = random.chance(0.2) ? "a key" : undefined;
    this.parallel = random.between(1, 2);
    this.odds = {
      drop: random.pick([0, 0.1, 0.3]),
      late: random.pick([0, 0.1, 0.3]),
      repeat: random.pick([0, 0, 0.15]),
      runFault: random.pick([0, 0.004, 0.012]),
      cloudError: random.pick([0, 0.15, 0.4]),
      manualChange: random.pick([0, 0.1, 0.4]),
      rejectJob: random.pick([0, 0.1, 0.25]),
      replace: 0.08,
      policy: 0.25,
      rename: 0.15,
      breakGlass: 0.1,
      driftRepair: 0.06,
      script: 0.2,
      ignore: 0.08,
      closeIssue: 0.3,
      forcePush: 0.1,
      fleet: 0.2,
      prune: PRUNE_ODDS,
      upstream: 0.4,
      timing: TIMING_ODDS,
      ...options.odds,
    };
    if (random.chance(this.odds.script)) this.stages.push(SCRIPT_STAGE);
    this.fleet = random.chance(this.odds.fleet);
    if (this.clusters.length > 1 && random.chance(this.odds.upstream))
      this.upstream = random.pick(["varsFrom", "remote state"]);
  }

  count(what: string, line?: string): void {
    this.options.counts?.set(what, (this.options.counts.get(what) ?? 0) + 1);
    if (line) this.scheduler.log("", line);
  }

  /** The first commit, with what runs and what the ledger knows. */
  async setUp(): Promise<void> {
    const { git, cloud, random, varsFrom, upstream } = this;
    const [follows, running] = [random.chance(0.7), this.recorded || random.chance(0.5)];
    const rules = [
      ...(random.chance(this.odds.policy) ? drawRules(random, this.clusters) : []),
      ...(this.timed ? this.timing.drawRules(follows) : []),
      ...this.emergencies.drawRules(),
      ...this.planRules.drawRules(),
    ];
    const policy = writePolicy(this.reservations.withRules(rules), this.dashboard.isOn);
    const files: Files = { ...policy };
    for (const name of this.clusters) {
      const after = follows && name === "bb" ? ["aa"] : undefined;
      Object.assign(files, writeSpec(name, this.stagesOf(name), { after, varsFrom, upstream }));
    }
    for (const stage of this.stages) {
      files[`${stage}/main.tf`] = textOf(0);
      for (const name of ["x", "core"]) files[fileOf(`${stage}/${name}`, "size")] = textOf(1);
      const reads = upstream && stage === READING_STAGE;
      if (reads) files[fileOf(`${stage}/y`, "size")] = textOf(1);
      if (reads && upstream === "remote state") files[`${stage}/remote.tf`] = REMOTE_STATE;
      const vars = reads ? { label: outputIn(files, "aa/infra") } : {};
      for (const { key, after: settings } of running ? cloud.plan(stage, files, [], vars) : [])
        cloud.create(key, settings!);
    }
    if (running && (varsFrom || upstream)) cloud.outputs.set("aa/infra", outputIn(files, "aa/infra"));
    git.main.push(git.add([], this.previews.addTo(files)));
    const facts = {
      stages: this.stages,
      varsFrom,
      upstream,
      follows,
      running,
      recorded: this.recorded,
      fleet: this.fleet,
      prunes: this.prunes,
      odds: this.odds,
    };
    this.scheduler.log("", [JSON.stringify(facts), ...Object.values(policy)].join(" "));
    for (const name of this.recorded ? this.clusters : []) {
      const converged = { commit: git.tip, inputs: await this.inputsOf(name), at: this.scheduler.now };
      this.ledger.storage.write({ clusters: [{ ...newClusterRecord(name), since: git.tip, converged }] });
      this.oracle.accept(name, git.tip);
    }
  }

  /** A run may prune an open pull request's thread: one that is reopened, or is not among the most active. */
  pruneAtRandom(): void {
    if (!this.prunes || !this.random.chance(0.05)) return;
    const { storage } = this.ledger;
    const prune = storage.snapshot().idleThreads();
    if (prune.length === 0) return;
    this.count("any thread pruned", `the ledger prunes #${prune.join(", #")}`);
    storage.write({ prune });
  }

  /** Whether a commit has a thread's change. A cluster issue answers for any. */
  answersFor(thread: Thread, commit: string): boolean {
    const { issue, landed } = thread;
    if (issue || this.reservations.pullOf(commit) === thread) return true;
    return landed !== undefined && this.git.isAncestor(landed.commits[0], commit);
  }

  /** A cluster's name on the default branch. */
  nameOf(cluster: string): string {
    return readSpec(this.git.get(this.git.tip).files, cluster).name;
  }

  async inputsOf(name: string): Promise<string> {
    return (await readInputs(this.git.treeOf(this.git.tip), name)).digest;
  }

  stagesOf(cluster: string): string[] {
    return this.stages.filter((stage) => stage.startsWith(`${cluster}/`));
  }

  /** What is still to be changed for a cluster to match the default branch. */
  changesLeft(cluster: string): ObjectChange[] {
    const { files } = this.git.get(this.git.tip);
    const wanted = readSpec(files, cluster).state === "absent" ? {} : files;
    const varsOf = (stage: string) => {
      // Until the other cluster is applied, it is that one which differs.
      if (this.upstream && stage === READING_STAGE) return { label: this.cloud.outputs.get("aa/infra") };
      return this.varsFrom && stage === DEPENDENT_STAGE ? { label: outputIn(files, "aa/infra") } : {};
    };
    return this.stagesOf(cluster).flatMap((stage) => this.cloud.plan(stage, wanted, [], varsOf(stage)));
  }
}
