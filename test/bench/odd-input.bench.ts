import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { ODD_INPUTS } from "../fuzz/odd-inputs.ts";
import { atMost } from "./measure.ts";
import { peakKilobytes } from "./peak-kilobytes.js";

const self = fileURLToPath(import.meta.url);

if (process.argv[1] === self) {
  const before = process.cpuUsage();
  await ODD_INPUTS[process.argv[2]]();
  const { user, system } = process.cpuUsage(before);
  console.log(JSON.stringify({ seconds: (user + system) / 1e6, megabytes: peakKilobytes() >> 10 }));
}

/** Each in a process of its own. */
export default function oddInput() {
  const all = Object.keys(ODD_INPUTS).map((name) => ({
    name,
    ...JSON.parse(execFileSync(process.execPath, [...process.execArgv, self, name], { encoding: "utf8" })),
  }));
  const worst = (key) => all.reduce((most, one) => (one[key] > most[key] ? one : most));
  return [
    atMost(
      `The slowest of ${all.length} odd inputs, in CPU seconds`,
      worst("seconds").seconds,
      5,
      worst("seconds").name,
    ),
    atMost("Their peak memory, in MB", worst("megabytes").megabytes, 1024, worst("megabytes").name),
  ];
}
