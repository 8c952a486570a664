import { readInputs, storedBasis } from "../../inputs/read-inputs.ts";
import type { Stage } from "../../model/cluster.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { Finding } from "../../model/problem.ts";
import type { Tree } from "../../model/repo.ts";
import { desiredStateOf } from "../../model/stage-order.ts";
import { readClusters } from "../../spec/discover.ts";
import { managesSameObjects } from "../../spec/same-stage.ts";
import { findRecord } from "../../state/identity.ts";
import { isConverged, wasEverApplied } from "../../state/status.ts";

export const HOW_TO_REMOVE =
  "First merge `state: absent`, which tears it down, or `state: abandoned`, which leaves it running. Delete it once that is applied.";

/** What a change would orphan by deleting specs or stages, among the `affected` clusters. */
export async function findOrphans(
  before: Tree,
  after: Tree,
  affected: string[],
  snapshot: LedgerSnapshot,
): Promise<Finding[]> {
  const { clusters, templates, broken } = await readClusters(after);
  const byAnyName = new Map(clusters.flatMap((one) => [[one.renamedFrom, one] as const, [one.name, one] as const]));
  const findings: Finding[] = [];
  for (const name of affected) {
    const { cluster: old } = await readInputs(before, name);
    if (!old || broken.includes(old.file)) continue;
    const record = findRecord(old, snapshot);
    const { digest } = await readInputs(before, name, storedBasis(record));
    const edited = byAnyName.get(name);
    const deleted = old.stages.filter((stage) => !edited?.stages.some((one) => managesSameObjects(one, stage)));
    const isRemoved = (stage: Stage) =>
      desiredStateOf(old, stage) !== "present" && (!record || isConverged(record, digest));
    const orphans = record && !wasEverApplied(record) ? [] : deleted.filter((stage) => !isRemoved(stage));
    if (orphans.length === 0) continue;
    const template = templates.find((one) => one.name === name || one.file === old.file);
    if (template && !edited) {
      const what = `With \`preview\` this spec is only a template, which would leave the cluster ${name} with nobody to manage it.`;
      const fix = "Write the template in a spec of its own, under another name. It can extend the same base.";
      findings.push({ at: { file: template.file, key: "preview" }, what, fix });
      continue;
    }
    const what = edited
      ? `Deleting stage ${orphans.map((stage) => stage.name).join(" and ")} of ${name} would leave what it made with nobody to manage it.`
      : `Deleting the spec of ${name} would leave the cluster with nobody to manage it.`;
    const fix = edited ? HOW_TO_REMOVE : `${HOW_TO_REMOVE} To rename it, add \`renamedFrom: ${name}\`.`;
    findings.push({ at: { file: (edited ?? old).file }, what, fix });
  }
  return findings;
}
