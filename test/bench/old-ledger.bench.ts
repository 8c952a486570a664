import { readFileSync } from "node:fs";
import { changingAssets, trafficOfRun } from "../support/merge-traffic.ts";
import { addApplies, addFinishedThreads, threadsAtTip } from "../support/old-ledger.ts";
import { startWorld } from "../support/world.ts";
import { atMost, median } from "./measure.ts";

/** Enough to take in a pruning, and the finished threads that gather before it. */
const ROUNDS = Number(process.env.SLIPWAY_BENCH_ROUNDS ?? 10);
const THREADS = 5000;

/** Of the processes that this one has waited for: the action, its engine, and git on both sides. Linux counts in 10 ms. */
function childrenCpuMs(): number {
  const [user, system] = readFileSync("/proc/self/stat", "utf8").split(") ")[1].split(" ").slice(13, 15);
  return 10 * (Number(user) + Number(system));
}

async function costOfMerge(world, version: number) {
  const push = await world.merged(changingAssets(world, version));
  const before = childrenCpuMs();
  const { bytes } = await trafficOfRun(world, push);
  return { bytes, cpu: childrenCpuMs() - before };
}

export default async function oldLedger() {
  const [young, old] = await Promise.all([startWorld(), startWorld()]);
  for (const world of [young, old]) await costOfMerge(world, 0);
  // An update, whose entry in the journal is longer than a creation's.
  await costOfMerge(old, -1);
  const numbers = Array.from({ length: THREADS }, (_, index) => 1001 + index);
  addFinishedThreads(old.github, numbers);
  addApplies(old.github, numbers);
  const shrinking = await costOfMerge(old, 1);
  const left = threadsAtTip(old.github).length;

  const [ofYoung, ofOld] = [[], []];
  for (let round = 1; round <= ROUNDS; round++) {
    ofYoung.push(await costOfMerge(young, round));
    ofOld.push(await costOfMerge(old, round + 1));
  }
  await Promise.all([young.github.stop(), old.github.stop()]);
  // Each merge also adds to the repository's own history, so only merges of the same round compare. The worst counts.
  const pairs = ofOld.map(({ bytes }, round) => [ofYoung[round].bytes, bytes]);
  const [newBytes, oldBytes] = pairs.sort((a, b) => a[1] / a[0] - b[1] / b[0]).at(-1);
  const [newCpu, oldCpu] = [ofYoung, ofOld].map((all) => median(all.map(({ cpu }) => cpu)));
  const kB = (bytes: number) => `${(bytes / 1000).toFixed(1)} kB`;
  return [
    atMost(
      `Threads at the tip after one merge on a ledger of ${THREADS}`,
      left,
      8,
      `that merge took ${kB(shrinking.bytes)}`,
    ),
    atMost(
      "Git's bytes for a later merge, against a new ledger",
      oldBytes / newBytes,
      2,
      `${kB(oldBytes)}, ${kB(newBytes)}`,
    ),
    atMost("Its CPU", oldCpu / newCpu, 1.2, `${oldCpu} ms, ${newCpu} ms`),
  ];
}
