import fc from "fast-check";
import { expect, test } from "vitest";
import { assignJobs, WAVES } from "../../../src/flows/fleet/matrix.ts";

const work = fc.record({
  phase: fc.constantFrom("plan", "apply"),
  wave: fc.nat(4),
  environment: fc.constantFrom(undefined, "a", "b", "c"),
});

test("jobs fit the limit, keep phases, waves and environments apart, and lose no cluster", () => {
  fc.assert(
    fc.property(fc.array(work, { maxLength: 40 }), fc.integer({ min: 1, max: 12 }), (list, maxJobs) => {
      const all = list.map((one, at) => ({ ...one, cluster: `c${at}`, wave: one.phase === "plan" ? 0 : one.wave }));
      const { jobs, taken, left } = assignJobs(all, maxJobs);
      expect(jobs.length).toBeLessThanOrEqual(maxJobs);
      expect(new Set(jobs.map(({ artifact }) => artifact)).size).toBe(jobs.length);
      expect(jobs.flatMap(({ clusters }) => clusters).sort()).toEqual(taken.map(({ cluster }) => cluster).sort());
      expect(taken.length + left.length).toBe(all.length);
      expect(new Set(taken.map(({ phase }) => phase)).size).toBeLessThanOrEqual(1);
      const waves = [...new Set(taken.map(({ wave }) => wave))].sort();
      expect(waves.length).toBeLessThanOrEqual(WAVES);
      expect(jobs.length > 0).toBe(all.length > 0);
      for (const { cluster, wave, environment = "", phase } of taken) {
        expect(jobs.find(({ clusters }) => clusters.includes(cluster))).toMatchObject({
          wave: waves.indexOf(wave),
          environment,
        });
        expect(left.filter((other) => other.phase === phase && other.wave < wave)).toEqual([]);
      }
      if (taken.length <= maxJobs) expect(jobs).toHaveLength(taken.length);
    }),
  );
});
