import type { Work } from "../work.ts";

/** GitHub's limit on the jobs that a run's matrices make. */
export const MAX_MATRIX_JOBS = 256;
/** The fleet workflow has a matrix job for each wave. */
export const WAVES = 3;

/** One leg of a matrix. */
export interface FleetJob {
  /** The name of the artifact that it uploads. */
  artifact: string;
  clusters: string[];
  environment: string;
  wave: number;
}

export interface JobAssignment {
  jobs: FleetJob[];
  /** What this run takes on, and what is left to the next. */
  taken: Work[];
  left: Work[];
}

/**
 * Distributes work over jobs: one cluster each if they fit, else several of one wave and environment. A run has
 * plan jobs or apply jobs and never both, because any job can write to any artifact of its run, and a plan runs code
 * that nobody has approved.
 */
export function assignJobs(all: Work[], maxJobs = MAX_MATRIX_JOBS): JobAssignment {
  const applies = all.filter(({ phase }) => phase === "apply");
  const ofPhase = applies.length > 0 ? applies : all;
  // Waves are renumbered without gaps, because GitHub rejects an empty matrix.
  const waves = [...new Set(ofPhase.map(({ wave }) => wave))].sort((a, b) => a - b).slice(0, WAVES);
  const chosen = ofPhase.filter(({ wave }) => waves.includes(wave));
  const groups = groupWork(chosen).slice(0, maxJobs);
  const countJobs = (batchSize: number) =>
    groups.reduce((sum, { clusters }) => sum + Math.ceil(clusters.length / batchSize), 0);
  let batchSize = 1;
  while (countJobs(batchSize) > maxJobs) batchSize++;

  const jobs = groups
    .flatMap((group) => splitIntoBatches(group.clusters, batchSize).map((clusters) => ({ ...group, clusters })))
    .map((job, index) => ({ ...job, wave: waves.indexOf(job.wave), artifact: `slipway-job-${index + 1}` }));
  const names = new Set(jobs.flatMap(({ clusters }) => clusters));
  const taken = new Set(chosen.filter(({ cluster }) => names.has(cluster)));
  return { jobs, taken: [...taken], left: all.filter((work) => !taken.has(work)) };
}

/** Sorted by wave and then environment, so that a run which cannot fit them all can say where the next starts. */
function groupWork(all: Work[]): Omit<FleetJob, "artifact">[] {
  const groups = new Map<string, Omit<FleetJob, "artifact">>();
  for (const { cluster, wave, environment = "" } of all) {
    const key = `${wave} ${environment}`;
    const group = groups.get(key) ?? { clusters: [], environment, wave };
    group.clusters.push(cluster);
    groups.set(key, group);
  }
  return [...groups.values()].sort((a, b) => a.wave - b.wave || (a.environment < b.environment ? -1 : 1));
}

function splitIntoBatches<T>(all: T[], batchSize: number): T[][] {
  return Array.from({ length: Math.ceil(all.length / batchSize) }, (_, at) =>
    all.slice(at * batchSize, (at + 1) * batchSize),
  );
}
