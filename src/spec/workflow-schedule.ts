import { Cron } from "croner";
import { unlessThrown } from "../lib/unless-thrown.ts";
import { pathsWhere, type Tree } from "../model/repo.ts";
import { readYaml } from "./yaml.ts";

const isWorkflow = (path: string) => /^\.github\/workflows\/[^/]+\.ya?ml$/.test(path);

/** Gives the time of the first scheduled run from a time on, or `Infinity`. */
export type NextRun = (from: number) => number;

/** The schedules of the workflows that run Slipway, or start one that does. Nothing where there is no such workflow. */
export async function readSchedule(tree: Tree): Promise<NextRun | undefined> {
  const documents = await Promise.all(
    pathsWhere(tree, isWorkflow).map(async (path) => readYaml(path, await tree.read(path)).document ?? []),
  );
  const own = documents.flat().filter((document) => {
    const steps = ["jobs.*.uses", "jobs.*.steps.*.uses", "jobs.*.steps.*.run"].flatMap((path) => document.texts(path));
    return steps.some(({ value }) => /slipway[^\s@]*@|workflow run \S*slipway/i.test(value));
  });
  if (own.length === 0) return undefined;
  const crons = own.flatMap((document) =>
    document.texts("on.schedule.*.cron").flatMap(({ path, value }) => {
      const timezone = document.get([...path.slice(0, -1), "timezone"]);
      return unlessThrown(() => new Cron(value, typeof timezone === "string" ? { timezone } : { utcOffset: 0 })) ?? [];
    }),
  );
  const nextOf = (cron: Cron, from: number) => unlessThrown(() => cron.nextRun(new Date(from - 1000))?.getTime());
  return (from) => Math.min(...crons.map((cron) => nextOf(cron, from) ?? Infinity));
}
