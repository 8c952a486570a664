// What `npm run fuzz -- [NAME…] [--count N] [--from SEED]` runs.
import { parseArgs } from "node:util";
import { fuzz } from "./fuzz.ts";
import { PARSERS } from "./parsers.ts";

const options = { count: { type: "string", default: "1000000" }, from: { type: "string", default: "1" } } as const;
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [count, from] = [Number(values.count), Number(values.from)];
const names = positionals.length > 0 ? positionals : Object.keys(PARSERS);
if (!(count >= 1 && from >= 1) || names.some((name) => !Object.hasOwn(PARSERS, name))) {
  console.error(`Usage: npm run fuzz -- [${Object.keys(PARSERS).join(" | ")}]… [--count N] [--from SEED]`);
  process.exit(1);
}

for (const name of names) {
  const { accepted, failures } = fuzz(PARSERS[name], count, from);
  console.log(
    failures.length > 0 ? `${name} failed:\n${failures.join("\n")}` : `${name}: ${count} inputs, ${accepted} accepted`,
  );
  if (failures.length > 0) process.exitCode = 1;
}
