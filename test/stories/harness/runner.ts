import type { Trigger } from "../../../src/event/trigger.ts";
import type { ActionContext } from "../../../src/flows/action-context.ts";
import { createOriginFinder } from "../../../src/flows/default-branch/commit-origins.ts";
import type { Disk } from "../../../src/model/disk.ts";
import type { RunId } from "../../../src/model/forge.ts";
import type { Host } from "../../../src/model/host.ts";
import { createSecrets } from "../../../src/system/secrets.ts";
import { Git } from "../../simulation/git.ts";
import { GitHub } from "../../simulation/github.ts";
import { MemoryLedger } from "../../simulation/ledger.ts";
import { Scheduler } from "../../simulation/scheduler.ts";
import { Cloud } from "./cloud.ts";
import { Reads } from "./reads.ts";

/** Every call takes the same short time, so runs that overlap take turns. */
const NO_CHANCE = { next: () => 0, between: (least) => least, chance: () => false, pick: ([first]) => first };

/** Runs a flow as a job of the action would, on the simulation's fakes and with no faults. */
export class StoryRunner {
  readonly scheduler = new Scheduler(NO_CHANCE, true);
  readonly git = new Git();
  readonly github = new GitHub({ scheduler: this.scheduler, runner: this });
  /** In the stored format, so that a record which could not be read back shows. */
  readonly ledger = new MemoryLedger(true);
  readonly cloud = new Cloud();
  readonly reads = new Reads();
  /** The `setup` and `checks` commands that were run. None is really run: `false` fails, and all others succeed. */
  readonly commands: string[] = [];
  /** How many runs have started, which is also the last one's ID. */
  runs = 0;
  /** The fleet's runs that have jobs to come, each with its attempt. */
  readonly unfinished = new Map<number, number>();
  private readonly running = new Set<number>();
  private draining?: Promise<void>;

  hasEnded({ run, attempt }: RunId): boolean {
    return !this.running.has(run) && this.unfinished.get(run) !== attempt;
  }

  async run<T>(trigger: Trigger, flow: (context: ActionContext, trigger: Trigger) => Promise<T>, overrides = {}) {
    const run = ++this.runs;
    this.running.add(run);
    const context = this.createContext(run, trigger);
    const result = flow({ ...context, ...(typeof overrides === "function" ? overrides(context) : overrides) }, trigger);
    const end = () => this.running.delete(run);
    result.then(end, end);
    // Runs that overlap share one loop, since time has to pass in one order.
    while (this.running.has(run))
      await (this.draining ??= this.scheduler.drain().finally(() => (this.draining = undefined)));
    return result;
  }

  private createContext(run: number, trigger: Trigger): ActionContext {
    const { scheduler, git, cloud } = this;
    const name = `run ${run}`;
    const clock = scheduler.clockOf({ name });
    const checkouts = new Map<string, string>();
    const call = (label, effect = () => undefined) => scheduler.call({ name }, label, effect);
    const job = { name, clock, call, log: (text) => scheduler.log(name, text), machine: { checkouts } };
    const [forge, repo] = [this.github.forgeOf(job), this.reads.watching(git.repoOf(job), cloud)];
    const push = trigger.kind === "push" ? trigger.push : undefined;
    const unsupported = () => Promise.reject(new Error("A story has no programs and no Kubernetes cluster."));
    const runCommand = async ({ run: line }) => {
      this.commands.push(line);
      return { code: line === "false" ? 1 : 0, stdout: "", stderr: "" };
    };
    const host: Host = {
      shell: { env: {}, run: runCommand, which: unsupported },
      probe: { cluster: unsupported, nodes: unsupported, http: unsupported },
      disk: memoryDisk(),
      clock,
      openEngine: (context) => cloud.openEngine(context, git.get(checkouts.get(context.root)).files, call),
      newSecrets: () => createSecrets({}),
      disposable: true,
      scratch: "/scratch",
      signal: new AbortController().signal,
      onProgress: () => undefined,
    };
    return {
      host,
      forge,
      repo,
      ledger: this.ledger.ledgerOf(job),
      origins: createOriginFinder({ repo, forge, clock, branch: "main", push }),
      branch: "main",
      run: { run, attempt: 1 },
      job: name,
      push,
      parallel: 4,
      onLock: () => undefined,
    };
  }
}

/** `find` takes each glob as a plain path. */
export function memoryDisk(files = new Map<string, Uint8Array>()): Disk {
  return {
    read: async (path) => files.get(path),
    write: async (path, content) => void files.set(path, Buffer.from(content)),
    async remove(path) {
      for (const file of files.keys()) if (`${file}/`.startsWith(`${path}/`)) files.delete(file);
    },
    makeDir: async () => undefined,
    find: async (root, paths) =>
      paths.flatMap((path) => {
        const size = files.get(`${root}/${path}`)?.length;
        return size === undefined ? [] : { path, size, escapes: false };
      }),
  };
}
