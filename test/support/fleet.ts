// Runs the jobs of the fleet workflow one by one, so that a test can come between them.
import { tempDir } from "./temp.ts";

/** Runs the route job of a new workflow run. Plan jobs get the read-only token, as in the shipped workflow. */
export async function startFleet(world, event, { resume } = {}) {
  const { github } = world;
  const run = github.startRun(event);
  const dir = await tempDir();
  const step = (inputs, options = {}) =>
    world.run(event, { run, ...options, inputs: { "results-dir": dir, ...inputs } });
  const route = await step({ mode: "route", ...(resume && { resume }) });
  const { phase, "route-digest": digest } = route.outputs;
  const waves = ["matrix", "matrix-2", "matrix-3"].map((name) => JSON.parse(route.outputs[name] ?? "[]"));
  const fleet = {
    run,
    dir,
    route,
    waves,
    entry: (cluster) => waves.flat().find((entry) => entry.cluster === cluster),
    inputsOf: (cluster) => ({ mode: "run", clusters: cluster, "route-digest": digest, "results-dir": dir }),
    job: (cluster, options) => step(fleet.inputsOf(cluster), { readOnly: phase === "plan", ...options }),
    async jobs() {
      for (const { cluster } of waves.flat()) await fleet.job(cluster);
    },
    /** Runs the report job, if the workflow would, and ends the run. Gives the last job. */
    async report() {
      const last = phase ? await step({ mode: "report", "route-digest": digest }) : route;
      github.endRun(run, last.code === 0 ? "success" : "failure");
      return last;
    },
  };
  return fleet;
}

/** A whole run, and each run that it starts. Gives the last job of each, with the clusters of its waves. */
export async function runFleet(world, event, resume?: string) {
  const fleet = await startFleet(world, event, { resume });
  await fleet.jobs();
  const last = { ...(await fleet.report()), waves: fleet.waves.map((wave) => wave.map(({ cluster }) => cluster)) };
  const next = last.outputs.resume;
  return [last, ...(next ? await runFleet(world, world.github.dispatch({ inputs: { resume: next } }), next) : [])];
}
