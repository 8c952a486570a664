// What `npm run simulate` bundles and runs. The same file is each worker's entry.
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { runSchedule } from "./schedule.ts";
import { describeFailure, findRareEvents, replayAdvice, runSeeds, SCHEDULES, type Findings } from "./search.ts";

const USAGE =
  "Usage: npm run simulate -- [COUNT] [--from SEED] [--workers N]\n       npm run simulate -- --seed SEED [--calls]";
const DEFAULT_COUNT = 100_000;
const BATCH = 25;
const PROGRESS_MS = 15_000;
/** A schedule makes much short-lived garbage, which a larger young generation collects less often. */
const LIMITS = { maxYoungGenerationSizeMb: 192 };

const format = (count: number) => count.toLocaleString("en-US");

function readArguments() {
  const text = { type: "string" } as const;
  const options = { from: text, workers: text, seed: text, calls: { type: "boolean" } } as const;
  const readNumber = (name: string, given: string) => {
    if (!/^[1-9]\d{0,8}$/.test(given)) throw new Error(`${name} must be from 1 to 999999999, and is "${given}".`);
    return Number(given);
  };
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const { from = "1", workers = String(availableParallelism()), seed, calls } = values;
    if (positionals.length > 1) throw new Error("Give one COUNT at most.");
    if (seed === undefined ? calls : (positionals[0] ?? values.from ?? values.workers))
      throw new Error("That mixes the two forms.");
    return {
      count: readNumber("COUNT", positionals[0] ?? String(DEFAULT_COUNT)),
      from: readNumber("--from", from),
      workers: readNumber("--workers", workers),
      seed: seed === undefined ? undefined : readNumber("--seed", seed),
      calls,
    };
  } catch (error) {
    console.error(`${(error as Error).message}\n${USAGE}`);
    process.exit(1);
  }
}

async function replay(seed: number, verbose?: boolean): Promise<boolean> {
  const { trace, failure } = await runSchedule(seed, { verbose });
  console.log([...trace, failure?.message ?? "The schedule passed."].join("\n"));
  return !failure;
}

async function search(from: number, count: number, workers: number): Promise<boolean> {
  const total: Findings = { failures: [], counts: new Map() };
  const startedAt = Date.now();
  let [taken, done] = [0, 0];
  const showProgress = () => {
    const seconds = Math.round((Date.now() - startedAt) / 1000);
    console.log(`${format(done)} of ${format(count)} schedules in ${seconds} s, ${total.failures.length} failed`);
  };

  async function keepBusy(worker: Worker): Promise<void> {
    while (taken < count) {
      const seeds = Array.from({ length: Math.min(BATCH, count - taken) }, () => from + taken++);
      worker.postMessage(seeds);
      const [{ failures, counts }] = (await once(worker, "message")) as [Findings];
      for (const failure of failures) console.log(describeFailure(failure));
      total.failures.push(...failures);
      for (const [what, times] of counts) total.counts.set(what, (total.counts.get(what) ?? 0) + times);
      done += seeds.length;
    }
    await worker.terminate();
  }

  const timer = setInterval(showProgress, PROGRESS_MS);
  const length = Math.min(workers, Math.ceil(count / BATCH));
  const start = () => new Worker(new URL(import.meta.url), { resourceLimits: LIMITS });
  await Promise.all(Array.from({ length }, () => keepBusy(start())));
  clearInterval(timer);
  showProgress();

  const rare = count < SCHEDULES ? [] : findRareEvents(total.counts);
  if (rare.length > 0) console.log(`Too rare to be checked: ${rare.join(", ")}`);
  if (total.failures.length > 0) console.log(replayAdvice(total.failures));
  return total.failures.length + rare.length === 0;
}

if (isMainThread) {
  const { count, from, workers, seed, calls } = readArguments();
  process.exitCode = (await (seed === undefined ? search(from, count, workers) : replay(seed, calls))) ? 0 : 1;
} else {
  parentPort!.on("message", (seeds: number[]) => void runSeeds(seeds).then((found) => parentPort!.postMessage(found)));
}
