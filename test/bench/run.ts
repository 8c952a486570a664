// Runs each NAME.bench.ts beside this file, or those that are named, and fails when a figure is over its limit.
import { readdirSync } from "node:fs";

const all = readdirSync(new URL(".", import.meta.url)).flatMap((file) => /^(.*)\.bench\.ts$/.exec(file)?.[1] ?? []);
const named = process.argv.slice(2);
const unknown = named.filter((name) => !all.includes(name));
if (unknown.length > 0) {
  console.error(`There is no benchmark named ${unknown.join(" or ")}. There are: ${all.join(", ")}.`);
  process.exit(1);
}

for (const name of named.length > 0 ? named : all) {
  console.log(name);
  const { default: bench } = await import(`./${name}.bench.ts`);
  for (const { what, value, limit, detail } of await bench()) {
    const met = value <= limit;
    const figure = Number.isInteger(value) ? value : value.toFixed(2);
    console.log(`  ${met ? "ok  " : "OVER"} ${what}: ${figure}, at most ${limit}${detail ? ` (${detail})` : ""}`);
    if (!met) process.exitCode = 1;
  }
}
