import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withKubeClient, type KubeClient } from "../../kube/client.ts";
import { deleteObject } from "../../kube/delete.ts";
import { ApiDiscovery } from "../../kube/discovery.ts";
import { DiagnosticsError } from "../../kube/errors.ts";
import { checkSameCluster } from "../../kube/identity.ts";
import { failed, succeeded, type Diagnostic } from "../../model/diagnostic.ts";
import type { ApplyReport, OnChange } from "../../model/engine.ts";
import type { Exit } from "../../model/shell.ts";
import { runHelm, toHelmDiagnostic, type HelmCli } from "./cli.ts";
import { fetchReleaseHistory } from "./history.ts";
import type { LocatedObject } from "./locate.ts";
import type { HelmPlan } from "./plan.ts";
import { finishRemovals, prepareRemovals } from "./remove-fields.ts";
import type { HelmStage } from "./stage.ts";
import { watchHooks, type WatchedHelm } from "./watch-hooks.ts";

/** Helm times out a little before the attempt does, so that it records the failure and says what it waited for. */
const HELM_TIMEOUT_SHARE = 0.9;
const HOOK_LOOKUP_TIMEOUT_MS = 30_000;
const SUCCESS_LINE = /^STATUS: deployed$|^release ".*" uninstalled$/m;
const KILLED: Diagnostic = {
  summary: "Helm was killed, so its release is probably left pending.",
  class: "needs-person",
  fix: "Unlock the cluster. That marks the revision as failed, and Helm runs again.",
};

export async function applyHelmPlan(helm: HelmCli, plan: HelmPlan, onChange: OnChange): Promise<ApplyReport> {
  const { attempt, shell, context } = helm;
  const { log, addressFile } = applyFiles(helm);
  const addresses = plan.planned.changes.map(({ address }) => address);
  forgetHelmApply(helm);
  if (!plan.command) return { outcome: succeeded(undefined), started: [], completed: [], killed: false };

  const access = { shell, secrets: context.secrets };
  const started: string[] = [];
  const prepared = await withKubeClient(attempt, access, async (client) => {
    await checkPlanIsCurrent(helm, client, plan);
    for (const leftover of plan.leftovers.toReversed()) {
      started.push(leftover.address);
      await deleteLeftover(client, leftover);
    }
    started.push(...plan.dropped.map(({ desired }) => desired.address).filter((one) => addresses.includes(one)));
    await prepareRemovals(client, plan.dropped, plan.serverSide);
  });
  if (!prepared.ok) return { ...failedBeforeHelm(...prepared.diagnostics), started };

  writeFileSync(addressFile, JSON.stringify({ version: 1, addresses }));
  for (const address of addresses) onChange(address, "started");
  const timeout = `--timeout=${Math.ceil(attempt.timeoutMs * HELM_TIMEOUT_SHARE)}ms`;
  const args = [...plan.command, timeout];
  const watched = await watchHooks(helm, plan, (cli) => runHelm(cli, args, { mutates: true, log }));
  const { exit, interrupted } = watched;
  const removed =
    exit.code === 0 && plan.dropped.length > 0
      ? await withKubeClient(attempt, access, (client) => finishRemovals(client, plan.dropped))
      : succeeded(undefined);
  for (const address of addresses) onChange(address, exit.code === 0 && removed.ok ? "completed" : "failed");
  const hooks = exit.code === 0 ? [] : await describeFailedHooks(helm);
  // A chart's notes come after these lines, and may hold a password.
  const output = exit.stdout.split(/^NOTES:$/m)[0] ?? "";
  for (const line of output.split("\n").filter(Boolean)) context.print(context.secrets.redact(line));
  if (!removed.ok) return { outcome: removed, started: addresses, completed: [], killed: false };
  const killed = exit.code === null && !attempt.signal.aborted && !interrupted;
  return buildReport(helm, addresses, { ...watched, killed }, hooks);
}

/** Rebuilds the report of an apply whose parent process died. The exit code is lost, so only Helm's log can tell. */
export function recoverHelmApply(stage: HelmStage): ApplyReport {
  const { log, addressFile } = applyFiles(stage);
  const read = (file: string) => (existsSync(file) ? readFileSync(file, "utf8") : "");
  if (!existsSync(addressFile) || !existsSync(`${log}.out`))
    return failedBeforeHelm({ summary: "The run ended before Helm began." });
  const { addresses } = JSON.parse(read(addressFile)) as { addresses: string[] };
  const [stdout, stderr] = [read(`${log}.out`), read(`${log}.err`)];
  const code = /^Error: /m.test(stderr) ? 1 : SUCCESS_LINE.test(stdout) ? 0 : null;
  // This process does not know the secrets to redact, and Helm's error may quote one.
  const exit = { code, stdout, stderr: code === 1 ? "Error: Helm did not finish." : "" };
  return buildReport(stage, addresses, { exit, killed: code === null });
}

export function forgetHelmApply(stage: HelmStage): void {
  const { log, addressFile } = applyFiles(stage);
  for (const file of [addressFile, `${log}.out`, `${log}.err`]) rmSync(file, { force: true });
}

export function failedBeforeHelm(...diagnostics: Diagnostic[]): ApplyReport {
  return { outcome: failed(...diagnostics), started: [], completed: [], killed: false };
}

/** A release completes as a whole: after a failure, the next plan may list any of its objects again. */
function buildReport(
  stage: HelmStage,
  addresses: string[],
  { exit, killed, interrupted, unready = [] }: Partial<WatchedHelm> & { exit: Exit; killed: boolean },
  hooks: string[] = [],
): ApplyReport {
  if (exit.code === 0) return { outcome: succeeded(undefined), started: addresses, completed: addresses, killed };
  const error = toHelmDiagnostic(stage, "helm", exit);
  const detail = [error.detail, ...hooks].filter(Boolean).join("\n");
  // Helm's own error decides whether to retry, so what the pods said is only quoted.
  const source = unready.flatMap((one) => [one.summary, one.source ?? []].flat()).join("\n");
  const own = { ...error, ...(detail && { detail }), ...(source && { source }) };
  const outcome = interrupted && unready.length > 0 ? failed(...unready) : failed(...(killed ? [KILLED] : []), own);
  return { outcome, started: addresses, completed: [], killed };
}

async function checkPlanIsCurrent(
  helm: HelmCli,
  client: KubeClient,
  { planned, historyVersion }: HelmPlan,
): Promise<void> {
  await checkSameCluster(client, planned.identity);
  if ((await fetchReleaseHistory(helm, client, helm.attempt)).historyVersion !== historyVersion) {
    throw new DiagnosticsError([
      { summary: "The release was changed outside Slipway after it was planned.", class: "transient" },
    ]);
  }
}

async function deleteLeftover(client: KubeClient, { ref, live }: LocatedObject): Promise<void> {
  const resource = await new ApiDiscovery(client).resourceInAnyVersion(ref);
  if (resource) await deleteObject(client, resource, ref, live?.metadata.uid);
}

/**
 * Helm 3 does not say which hook it waited for. Reading the revision also registers the secrets that its render
 * generated.
 */
async function describeFailedHooks(helm: HelmCli): Promise<string[]> {
  const attempt = { ...helm.attempt, signal: AbortSignal.timeout(HOOK_LOOKUP_TIMEOUT_MS) };
  const access = { shell: helm.shell, secrets: helm.context.secrets };
  const history = await withKubeClient(attempt, access, (client) => fetchReleaseHistory(helm, client, attempt));
  const hooks = (history.ok && history.value.last?.json.hooks) || [];
  return hooks
    .filter(({ last_run: run }) => run?.phase === "Failed" || run?.phase === "Running")
    .map(({ kind, name }) => `The hook ${kind}/${name} did not succeed.`);
}

function applyFiles({ context: { scratch } }: HelmStage) {
  return { log: join(scratch, "apply"), addressFile: join(scratch, "apply-expected.json") };
}
