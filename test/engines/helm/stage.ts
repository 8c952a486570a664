import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { helmEngine } from "../../../src/engines/helm/engine.ts";
import { findUncovered } from "../../../src/gate/coverage/coverage.ts";
import { fingerprint } from "../../../src/plan/fingerprint.ts";
import { redactChange } from "../../../src/plan/redact.ts";
import { createSecrets } from "../../../src/system/secrets.ts";
import { systemShell } from "../../../src/system/shell.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";
import { toolEnv, toolPath } from "../../support/tools.ts";

export const HELMS = ["helm3", "helm4"];
let opened = 0;

export function must(outcome) {
  if (!outcome.ok) throw new Error(JSON.stringify(outcome.diagnostics, null, 2));
  return outcome.value;
}

export const actionsOf = ({ changes }) =>
  changes.map(({ action, type, address }) => `${action} ${type} ${address.split("/").at(-1)}`).sort();
export const changeTo = ({ changes }, name) => changes.find(({ address }) => address.endsWith(`/${name}`));

/** A release named `app` of the chart in the folder `chart`, in a namespace of its own. Each plan is a new run's. */
export async function openRelease(group, kube, files, settings = {}) {
  const [root, home, children] = [await tempDir(), await tempDir(), await tempDir()];
  await writeFiles(root, files);
  const namespace = `space-${++opened}`;
  const env = { HOME: home, ...toolEnv(group) };
  const shell = systemShell({ env, dir: children });
  const kubeconfig = kube?.kubeconfig ?? `${home}/no-kubeconfig`;

  const open = async ({ phase = "apply", pins = {}, scratch, timeoutMs = 120_000, env = {}, ...own } = {}) => {
    const secrets = createSecrets({ hashKey: "key" });
    const printed = [];
    const context = { cluster: { file: "prod.slipway.yaml" }, phase, root, secrets, pins };
    Object.assign(context, { scratch: scratch ?? (await tempDir()), print: (line) => printed.push(line) });
    const defaults = { kind: "helm", chart: { dir: "chart" }, release: "app", namespace, values: [], secretValues: [] };
    const engine = helmEngine(context, { ...defaults, ...settings, ...own }, shell);
    const controller = new AbortController();
    const attempt = { timeoutMs, signal: controller.signal, env: { KUBECONFIG: kubeconfig, ...env } };
    const tryPlan = (request) => engine.plan({ vars: {}, replace: [], destroy: false, ...request }, attempt);
    const apply = (own) => engine.apply({ ...attempt, ...own }, () => {});
    return { engine, attempt, controller, secrets, printed, scratch: context.scratch, tryPlan, apply };
  };
  const plan = async ({ destroy = false, ...options } = {}) => {
    const run = await open(options);
    const planned = must(await run.tryPlan({ destroy }));
    const changes = planned.changes.map((change) => redactChange(change, run.secrets));
    return { ...run, ...planned, changes, prints: fingerprint(changes, [], run.secrets) };
  };
  return {
    root,
    home,
    children,
    namespace,
    open,
    plan,
    write: (more) => writeFiles(root, more),
    async converge(options) {
      const planned = await plan(options);
      must((await planned.apply()).outcome);
      return planned;
    },
    path: (plural, name) => `/api/v1/namespaces/${namespace}/${plural}/${name}`,
    /** Helm as the user runs it. */
    helm: async (...args) => {
      const options = { cwd: root, env: { ...env, KUBECONFIG: kubeconfig, HELM_NAMESPACE: namespace } };
      return (await promisify(execFile)(toolPath(group, "helm"), args, options)).stdout;
    },
  };
}

/** What the approval of one plan leaves uncovered of another. */
export function beyond(approved, fresh) {
  const plan = { stages: [{ name: "app", kind: "planned", changes: approved.prints }] };
  return findUncovered("app", fresh.prints, {
    approvedPlans: [{ plan, seq: 0, source: "#1" }],
    journal: [],
    isProtected: () => false,
  });
}
