import { randomOf } from "../simulation/random.ts";
import type { FuzzedParser } from "./parsers.ts";

const MOST_FAILURES = 5;

/** One input for each seed. `accepted` counts those that the parser made something of. */
export function fuzz({ generate, check }: FuzzedParser, count: number, first = 1) {
  const failures: string[] = [];
  let accepted = 0;
  for (let seed = first; seed < first + count && failures.length < MOST_FAILURES; seed++) {
    const input = generate(randomOf(seed));
    try {
      if (check(input)) accepted++;
    } catch (error) {
      failures.push(`Seed ${seed}, ${JSON.stringify(input)}: ${error.message}`);
    }
  }
  return { accepted, failures };
}
