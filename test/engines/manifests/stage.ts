import { manifestsEngine } from "../../../src/engines/manifests/engine.ts";
import { findUncovered } from "../../../src/gate/coverage/coverage.ts";
import { fingerprint } from "../../../src/plan/fingerprint.ts";
import { redactChange } from "../../../src/plan/redact.ts";
import { createSecrets } from "../../../src/system/secrets.ts";
import { systemShell } from "../../../src/system/shell.ts";
import { yaml } from "../../support/kube-objects.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";
import { toolEnv } from "../../support/tools.ts";

let count = 0;

export function must(outcome) {
  if (!outcome.ok) throw new Error(JSON.stringify(outcome.diagnostics, null, 2));
  return outcome.value;
}

export const actionsOf = (planned) => planned.changes.map(({ action, address }) => `${action} ${address}`);
export const pathsOf = (change) => change.attributes.map(({ path }) => path.join("."));

/** A spec of its own, with a manifests stage for each name, which reads the folder of that name. */
export async function openSpec(kube, names = ["addons"], { name = `cluster-${++count}`, root, ...rest } = {}) {
  const { settings, renamedFrom, state = "present" } = rest;
  root ??= await tempDir();
  const stages = names.map((stage) => ({
    name: stage,
    state: "present",
    engine: { kind: "manifests", source: { path: stage }, prune: true, ...settings },
  }));
  const cluster = { name, file: "c.slipway.yaml", dir: ".", state, renamedFrom, stages, assets: {} };
  return Promise.all(stages.map((stage) => openStage(kube, { cluster, stage, root })));
}

async function openStage(kube, place) {
  const [home, scratch] = [await tempDir(), await tempDir()];
  const shell = systemShell({ env: { HOME: home, ...toolEnv("kubernetes") }, dir: home });
  const secrets = createSecrets({ hashKey: "key" });
  const open = (phase) =>
    manifestsEngine({ ...place, phase, scratch, secrets, pins: {}, print() {} }, place.stage.engine, shell);
  const engine = open("apply");
  const attempt = (signal = new AbortController().signal, KUBECONFIG = kube.kubeconfig) => ({
    timeoutMs: 60_000,
    signal,
    env: { KUBECONFIG },
  });
  const request = (own) => ({ applyTimeoutMs: 60_000, vars: {}, replace: [], destroy: false, ...own });
  const prints = ({ changes }) =>
    fingerprint(
      changes.map((change) => redactChange(change, secrets)),
      [],
      secrets,
    );

  const stage = {
    ...place,
    engine,
    open,
    attempt,
    secrets,
    files: (files) => writeFiles(place.root, files),
    declare: (...objects) => stage.files({ [`${place.stage.name}/all.yaml`]: yaml(...objects) }),
    tryPlan: (own?) => engine.plan(request(own), attempt()),
    plan: async (own?) => must(await stage.tryPlan(own)),
    readOnlyPlan: async () => must(await open("plan").plan(request(), attempt(undefined, kube.readOnlyKubeconfig))),
    apply: (onChange = () => {}, signal?) => engine.apply(attempt(signal), onChange),
    /** Plans and applies, and checks that nothing is left, also in a read-only plan. Returns the first plan. */
    async converge(own?) {
      const planned = await stage.plan(own);
      must((await stage.apply()).outcome);
      const again = [await stage.plan({ ...own, replace: [] }), ...(own ? [] : [await stage.readOnlyPlan()])];
      const left = again.flatMap(({ changes }) => changes);
      if (left.length > 0) throw new Error(`Not converged: ${JSON.stringify(left)}`);
      return planned;
    },
    ship: async (...objects) => (await stage.declare(...objects), stage.converge()),
    /** What the gate would refuse of a fresh plan, given an approved one. */
    uncovered(approved, fresh) {
      const plan = { stages: [{ name: "s", kind: "planned", changes: prints(approved) }] };
      const coverage = { approvedPlans: [{ plan, seq: 0, source: "#1" }], journal: [], isProtected: () => false };
      return findUncovered("s", prints(fresh), coverage);
    },
  };
  return stage;
}
