import type { ApplyAuthorization } from "../gate/authorize-apply.ts";
import { objectionBlockers, type Blocker } from "../model/approval.ts";
import { canBlock } from "../model/check.ts";
import type { Finding } from "../model/problem.ts";
import { runChecks } from "../plan/checks.ts";
import type { StageRun } from "../plan/cluster-run.ts";
import type { AuthorizedApply } from "./apply-state.ts";

/** The policy's checks could not run on a stage that was approved as deferred, so those that can block run now. */
export async function checkDeferredStage(
  run: StageRun,
  { checks }: ApplyAuthorization,
  applyState: Pick<AuthorizedApply, "checkFolders">,
): Promise<Blocker[]> {
  if (!run.result.deferred || !run.lastPlan) return [];
  const findings: Finding[] = [];
  for (const { commands, at } of checks) {
    const folders = () => applyState.checkFolders(at);
    findings.push(...(await runChecks(run, { commands: commands.filter(canBlock), folders })));
  }
  const { secrets } = run.clusterRun;
  return objectionBlockers(
    run.subject.cluster,
    findings.map((finding) => ({ ...finding, what: secrets.redact(finding.what) })),
  );
}
