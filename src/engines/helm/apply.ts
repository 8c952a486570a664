import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { identityOf, withClient, type Client } from "../../kube/client.ts";
import { Discovery, pathOf } from "../../kube/discovery.ts";
import { Failure, KubeError } from "../../kube/failure.ts";
import { failed, succeeded, type Diagnostic } from "../../model/diagnostic.ts";
import type { ApplyReport, OnChange } from "../../model/engine.ts";
import type { Exit } from "../../model/shell.ts";
import { errorOf, mistake, runHelm, type Helm, type Site } from "./cli.ts";
import type { Placed } from "./objects.ts";
import type { SavedPlan } from "./plan.ts";
import { readHistory } from "./release.ts";

/** Helm gives up a little before the attempt does, so that it records the failure and says what it waited for. */
const HELM_SHARE = 0.9;
const LAST_LOOK_MS = 30_000;
const DONE = /^STATUS: deployed$|^release ".*" uninstalled$/m;
const KILLED: Diagnostic = {
  summary: "Helm was killed, so its release is probably left pending.",
  class: "needs-person",
  fix: "Unlock the cluster. That marks the revision as failed, and Helm runs again.",
};

export async function applyPlan(helm: Helm, plan: SavedPlan, onChange: OnChange): Promise<ApplyReport> {
  const { attempt, shell, context } = helm;
  const { log, record } = pathsIn(helm);
  const addresses = plan.planned.changes.map(({ address }) => address);
  for (const file of [record, `${log}.out`, `${log}.err`]) rmSync(file, { force: true });
  if (!plan.command) return { outcome: succeeded(undefined), started: [], completed: [], killed: false };

  const cleared = await withClient(attempt, { shell, secrets: context.secrets }, async (client) => {
    await checkUnmoved(helm, client, plan);
    for (const stray of plan.strays.toReversed()) await remove(client, stray);
  });
  if (!cleared.ok) return notApplied(...cleared.diagnostics);

  writeFileSync(record, JSON.stringify({ version: 1, addresses }));
  for (const address of addresses) onChange(address, "started");
  const timeout = `--timeout=${Math.ceil(attempt.timeoutMs * HELM_SHARE)}ms`;
  const exit = await runHelm(helm, [...plan.command, timeout], { mutates: true, log });
  for (const address of addresses) onChange(address, exit.code === 0 ? "completed" : "failed");
  const hooks = exit.code === 0 ? [] : await unfinishedHooks(helm);
  // A chart's notes come after these lines, and may hold a password.
  const said = exit.stdout.split(/^NOTES:$/m)[0] ?? "";
  for (const line of said.split("\n").filter(Boolean)) context.print(context.secrets.redact(line));
  return reportOf(helm, addresses, exit, exit.code === null && !attempt.signal.aborted, hooks);
}

/** The exit code went with the process that waited for it, so the log alone must tell. */
export function readAftermath(site: Site): ApplyReport {
  const { log, record } = pathsIn(site);
  const read = (file: string) => (existsSync(file) ? readFileSync(file, "utf8") : "");
  if (!existsSync(record) || !existsSync(`${log}.out`))
    return notApplied({ summary: "The run ended before Helm began." });
  const { addresses } = JSON.parse(read(record)) as { addresses: string[] };
  const [stdout, stderr] = [read(`${log}.out`), read(`${log}.err`)];
  const code = /^Error: /m.test(stderr) ? 1 : DONE.test(stdout) ? 0 : null;
  // The secrets died with the other process, and Helm's error may quote one.
  return reportOf(
    site,
    addresses,
    { code, stdout, stderr: code === 1 ? "Error: Helm did not finish." : "" },
    code === null,
  );
}

export function notApplied(...diagnostics: Diagnostic[]): ApplyReport {
  return { outcome: failed(...diagnostics), started: [], completed: [], killed: false };
}

/** A release is applied whole or not at all: the next plan may list any of its objects again. */
function reportOf(site: Site, addresses: string[], exit: Exit, killed: boolean, hooks: string[] = []): ApplyReport {
  if (exit.code === 0) return { outcome: succeeded(undefined), started: addresses, completed: addresses, killed };
  const error = errorOf(site, "helm", exit);
  const detail = [error.detail, ...hooks].filter(Boolean).join("\n");
  const outcome = failed(...(killed ? [KILLED] : []), { ...error, ...(detail && { detail }) });
  return { outcome, started: addresses, completed: [], killed };
}

async function checkUnmoved(helm: Helm, client: Client, { planned, position }: SavedPlan): Promise<void> {
  if ((await identityOf(client)) !== planned.identity) {
    throw mistake(
      "The kubeconfig now leads to another cluster than the one that was planned.",
      "Check `kubeconfig` and `setup`.",
    );
  }
  if ((await readHistory(helm, client, helm.attempt)).position !== position) {
    throw new Failure([{ summary: "Somebody else ran Helm on the release after it was planned.", class: "transient" }]);
  }
}

async function remove(client: Client, { ref, live }: Placed): Promise<void> {
  const resource = await new Discovery(client).inAnyVersion(ref);
  if (!resource) return;
  const body = { propagationPolicy: "Background", preconditions: { uid: live?.metadata.uid } };
  await client.call("DELETE", pathOf(resource, ref), { body, mutates: true }).catch((error: unknown) => {
    if (!(error instanceof KubeError && error.status === 404)) throw error;
  });
}

/** Helm 3 does not say which hook it waited for. Reading the revision also adds the secrets that its render made up. */
async function unfinishedHooks(helm: Helm): Promise<string[]> {
  const attempt = { ...helm.attempt, signal: AbortSignal.timeout(LAST_LOOK_MS) };
  const access = { shell: helm.shell, secrets: helm.context.secrets };
  const history = await withClient(attempt, access, (client) => readHistory(helm, client, attempt));
  const hooks = (history.ok && history.value.last?.json.hooks) || [];
  return hooks
    .filter(({ last_run: run }) => run?.phase === "Failed" || run?.phase === "Running")
    .map(({ kind, name }) => `The hook ${kind}/${name} did not succeed.`);
}

function pathsIn({ context: { scratch } }: Site) {
  return { log: join(scratch, "apply"), record: join(scratch, "apply-expected.json") };
}
