import { distinctBy } from "../lib/distinct.ts";
import { outputName, readAmong } from "../model/dependency.ts";
import type { PlannedStage } from "../model/plan.ts";
import type { Finding } from "../model/problem.ts";
import type { StageRun } from "../plan/cluster-run.ts";

/** A plan must not take away what another spec still reads: an output, or the whole stage. */
export function checkStillRead(
  { clusterRun, stage }: Pick<StageRun, "clusterRun" | "stage">,
  { changes, outputs }: PlannedStage,
): Finding[] {
  const readers = clusterRun.links?.readers.filter((one) => one.reader.isPresent && one.upstream.stage === stage.name);
  const removed = outputs.flatMap(({ path, after }) => (after.kind === "absent" ? path.slice(0, 1) : []));
  const findings = (readers ?? []).flatMap((dependency): Finding[] => {
    const { reader, upstream, file } = dependency;
    const at = { file: upstream.spec };
    const who = file === reader.spec ? file : `${reader.spec} (in ${file})`;
    if (upstream.isTornDown) {
      const what = `${upstream.spec} tears down stage ${stage.name}, which ${who} still reads.`;
      const fix = `Tear ${reader.cluster} down too, which then goes first, or stop it from reading ${upstream.cluster}.`;
      return changes.length + outputs.length > 0 ? [{ at, what, fix }] : [];
    }
    return (dependency.outputs === "all" ? [] : readAmong(dependency, removed)).map((name) => ({
      at,
      what: `${upstream.spec} removes the output ${outputName(upstream, name)}, which ${who} still reads.`,
      fix: `Keep the output, or stop ${reader.cluster} from reading it in the same change.`,
    }));
  });
  return distinctBy(findings, ({ what }) => what);
}
