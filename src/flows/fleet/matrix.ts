import type { Work } from "../work.ts";

/** GitHub's limit on the jobs that a run's matrices make. */
export const MATRIX_JOBS = 256;
/** The fleet workflow has a job for each. */
export const WAVES = 3;

/** One leg of a matrix. */
export interface FleetJob {
  /** Names the artifact that it hands back. */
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
 * Shares work out among jobs: a cluster each while there is room, else several of one wave and environment. A run has
 * plan jobs or apply jobs and never both, because any job can write to any artifact of its run, and a plan runs code
 * that nobody has approved.
 */
export function assignJobs(all: Work[], room = MATRIX_JOBS): JobAssignment {
  const applies = all.filter(({ phase }) => phase === "apply");
  const ofPhase = applies.length > 0 ? applies : all;
  // Counted anew, because GitHub refuses an empty matrix.
  const waves = [...new Set(ofPhase.map(({ wave }) => wave))].sort((a, b) => a - b).slice(0, WAVES);
  const chosen = ofPhase.filter(({ wave }) => waves.includes(wave));
  const groups = grouped(chosen).slice(0, room);
  const jobsAt = (size: number) => groups.reduce((sum, { clusters }) => sum + Math.ceil(clusters.length / size), 0);
  let size = 1;
  while (jobsAt(size) > room) size++;

  const jobs = groups
    .flatMap((group) => batches(group.clusters, size).map((clusters) => ({ ...group, clusters })))
    .map((job, index) => ({ ...job, wave: waves.indexOf(job.wave), artifact: `slipway-job-${index + 1}` }));
  const names = new Set(jobs.flatMap(({ clusters }) => clusters));
  const taken = new Set(chosen.filter(({ cluster }) => names.has(cluster)));
  return { jobs, taken: [...taken], left: all.filter((work) => !taken.has(work)) };
}

/** By wave and then by environment, so that a run which has no room for all can say where the next starts. */
function grouped(all: Work[]): Omit<FleetJob, "artifact">[] {
  const groups = new Map<string, Omit<FleetJob, "artifact">>();
  for (const { cluster, wave, environment = "" } of all) {
    const key = `${wave} ${environment}`;
    const group = groups.get(key) ?? { clusters: [], environment, wave };
    group.clusters.push(cluster);
    groups.set(key, group);
  }
  return [...groups.values()].sort((a, b) => a.wave - b.wave || (a.environment < b.environment ? -1 : 1));
}

function batches<T>(all: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(all.length / size) }, (_, at) => all.slice(at * size, (at + 1) * size));
}
