// npm run chaos [-- --runs N] [--from SEED] [--seed SEED] [--jobs N]: see docs/retries.md.
import { writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { runSeed, type SeedResult } from "./seed.ts";

const text = { type: "string" } as const;
const { values } = parseArgs({ options: { runs: text, from: text, seed: text, jobs: text } });
const [wanted, first, jobs] = [
  values.runs ?? 100,
  values.seed ?? values.from ?? 1,
  values.jobs ?? availableParallelism(),
].map(Number);
if (![wanted, first, jobs].every((number) => Number.isInteger(number) && number > 0)) {
  throw new Error("--runs, --from, --seed and --jobs each take a whole number above 0.");
}

const began = Date.now();
const all: SeedResult[] = [];
const total = (count: (result: SeedResult) => number) => all.reduce((sum, result) => sum + count(result), 0);
let next = first;

async function work(): Promise<void> {
  while (values.seed ? next === first : total(({ faults }) => faults.length) < wanted) {
    const seed = next++;
    const result = await runSeed(seed);
    all.push(result);
    const verdict = result.violations.length > 0 ? "FAILED" : "ok";
    console.log(`Seed ${seed}: ${verdict}, ${result.runs} runs, ${result.faults.length} with a fault`);
    if (result.violations.length === 0) continue;
    const file = join(tmpdir(), `slipway-chaos-${seed}.log`);
    writeFileSync(file, result.trace.join("\n"));
    console.log([...result.violations, `The whole trace is in ${file}`].map((line) => `  ${line}`).join("\n"));
  }
}

function tally(names: string[]): string {
  const distinct = [...new Set(names)].sort();
  return distinct.map((name) => `\n  ${names.filter((one) => one === name).length} ${name}`).join("");
}

await Promise.all(Array.from({ length: jobs }, work));
const violations = total((result) => result.violations.length);
console.log(`
Seeds ${first} to ${next - 1}: ${total(({ runs }) => runs)} runs in ${Math.round((Date.now() - began) / 1000)} s
Runs in which a fault struck: ${total(({ faults }) => faults.length)}${tally(all.flatMap(({ faults }) => faults))}
Creations and destructions checked: ${total(({ changes }) => changes)}
Commands that a parked cluster asked for: ${total(({ commands }) => commands.length)}${tally(all.flatMap(({ commands }) => commands))}
Violations: ${violations}`);
process.exitCode = violations > 0 ? 1 : 0;
