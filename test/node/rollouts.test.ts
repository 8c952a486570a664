// The built CLI against a real kubelet. Each test is a cluster spec of its own, and all of them share the node.
import { afterAll, beforeAll, describe, test, vi } from "vitest";
import { chartFiles } from "../support/charts.ts";
import { startCli } from "../support/cli.ts";
import { localRepo } from "../support/git.ts";
import { builtIn, deployment, secret, yaml } from "../support/kube-objects.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { startNode } from "./node.ts";

let node;
beforeAll(async () => void (node = await startNode()));
afterAll(() => node?.stop());

const SERVE = "exec sleep 86400";

function podSpec(script, { volumes, ...container } = {}) {
  const containers = [{ name: "app", image: node.registry.image(), command: ["sh", "-c", script], ...container }];
  return {
    hostNetwork: true,
    automountServiceAccountToken: false,
    terminationGracePeriodSeconds: 0,
    volumes,
    containers,
  };
}

const app = (name, script, container?) =>
  deployment(name, { spec: { template: { metadata: { labels: { app: name } }, spec: podSpec(script, container) } } });

function job(name, script, { annotations, backoffLimit = 0, ...container } = {}) {
  const template = { spec: { ...podSpec(script, container), restartPolicy: "Never" } };
  return builtIn("batch/v1", "Job", name, { annotations, spec: { backoffLimit, template } });
}

/** A folder of this machine, which a container sees as /shared. */
async function sharedFolder() {
  const path = await tempDir();
  const mount = {
    volumes: [{ name: "shared", hostPath: { path } }],
    volumeMounts: [{ name: "shared", mountPath: "/shared" }],
  };
  return { mount, touch: (name) => writeFiles(path, { [name]: "" }) };
}

/** A spec with one stage: a chart if `helm` names a tool group, else manifests. */
async function openCluster(name, { helm, ...retry } = {}) {
  const stage = helm
    ? { helm: { chart: "./app", release: name, namespace: "default" } }
    : { manifests: { path: "app" } };
  const spec = {
    name,
    kubeconfig: { env: "TEST_CLUSTER" },
    assets: false,
    retry: { backoff: "0s", ...retry },
    stages: [{ name: "app", ...stage }],
  };
  const repo = await localRepo({ "test.slipway.yaml": JSON.stringify(spec) });
  /** Applies the objects. `onRetry` is called once the wait for them has run out and begun again. */
  return async (objects, onRetry?) => {
    const all = yaml(...objects);
    await writeFiles(repo, helm ? chartFiles("app", { templates: { all } }) : { "app/all.yaml": all });
    const options = { env: { TEST_CLUSTER: node.kube.kubeconfig }, tools: helm ? [helm] : [] };
    const cli = await startCli(repo, ["apply", "--yes", "--json"], options);
    if (onRetry)
      await vi
        .waitUntil(() => /checking readiness \(attempt 2/i.test(cli.output()), { timeout: 300_000 })
        .then(onRetry);
    const { stdout, stderr } = await cli.exited;
    const [
      {
        result,
        stages: [{ attempts, diagnostics = [] }],
      },
    ] = JSON.parse(stdout).clusters;
    const outcomes = (step) => attempts.filter((one) => one.step === step).map(({ outcome }) => outcome);
    const said = diagnostics.flatMap(({ summary, source, detail }) => [summary, source, detail]).join("\n");
    return { result, ready: outcomes("ready"), apply: outcomes("apply"), said, output: stdout + stderr };
  };
}

describe.concurrent("on a real node", () => {
  test("a healthy rollout is applied, and so is its next version", async ({ expect }) => {
    const apply = await openCluster("healthy");
    for (const image of ["app:1", "app:2"].map(node.registry.image)) {
      const run = await apply([app("healthy", SERVE, { image })]);
      expect(run, run.output).toMatchObject({ result: "applied", ready: ["ok"] });
      const { items } = await node.kube.get("/api/v1/namespaces/default/pods?labelSelector=app=healthy");
      expect(items.filter(({ metadata }) => !metadata.deletionTimestamp)).toMatchObject([
        { spec: { containers: [{ image }] }, status: { containerStatuses: [{ ready: true }] } },
      ]);
    }
  });

  test("a slow rollout passes on its second timeout", async ({ expect }) => {
    const apply = await openCluster("slow", { timeout: "20s", extend: 20 });
    const { mount, touch } = await sharedFolder();
    const readinessProbe = { exec: { command: ["test", "-e", "/shared/warm"] }, periodSeconds: 2, timeoutSeconds: 30 };
    const run = await apply([app("slow", SERVE, { ...mount, readinessProbe })], () => touch("warm"));
    expect(run, run.output).toMatchObject({ result: "applied", ready: ["timeout", "ok"] });
  });

  test("a throttled pull, and a container that crashes until that pod is up, get their longer time", async ({
    expect,
  }) => {
    const apply = await openCluster("throttled", { timeout: "20s", extend: 20 });
    const { mount } = await sharedFolder();
    node.registry.throttled.add("database");
    const database = app("database", `: > /shared/up; ${SERVE}`, {
      ...mount,
      image: node.registry.image("database:1"),
    });
    const client = app("client", `test -e /shared/up && ${SERVE}`, mount);
    const run = await apply([database, client], () => node.registry.throttled.delete("database"));
    expect(run, run.output).toMatchObject({ result: "applied", ready: ["timeout", "ok"] });
  });

  test("a crash loop fails in its first attempt, says why with no secret, and does not fail its fix", async ({
    expect,
  }) => {
    const apply = await openCluster("crash", { timeout: "130s" });
    await node.kube.apply(secret("made-elsewhere", { WORD: "never-in-git-7f3a" }));
    const envFrom = [{ secretRef: { name: "made-elsewhere" } }];
    const run = await apply([app("crash", 'echo "no such user as $WORD"; sleep 1; exit 3', { envFrom })]);
    expect(run, run.output).toMatchObject({ result: "failed", ready: ["permanent"] });
    expect(run.said).toMatch(/container app .*exit code 3, \d+ restarts/);
    expect(run.said).toContain("Back-off restarting failed container");
    expect(run.said).toContain("no such user as ***");
    expect(run.output).not.toContain("never-in-git");

    const fixed = await apply([app("crash", SERVE)]);
    expect(fixed, fixed.output).toMatchObject({ result: "applied", ready: ["ok"] });
  });

  test("a missing image fails in its first attempt", async ({ expect }) => {
    const apply = await openCluster("typo");
    const run = await apply([app("typo", SERVE, { image: node.registry.image("app:missing") })]);
    expect(run, run.output).toMatchObject({ result: "failed", ready: ["permanent"] });
    expect(run.said).toMatch(/container app .*app:missing: not found/);
  });

  test("a Job gets its retries, and then fails with its exit code and log", async ({ expect }) => {
    const apply = await openCluster("job");
    const run = await apply([job("migrate", "echo column $((6 * 7)) exists; exit 4", { backoffLimit: 1 })]);
    expect(run, run.output).toMatchObject({ result: "failed", ready: ["permanent"] });
    expect(run.said).toMatch(/BackoffLimitExceeded.*container app .*exit code 4[^]*column 42 exists/);
  });

  test.for(["helm3", "helm4"])(
    "with %s, a hook that fails or has no image ends the first attempt",
    async (helm, { expect }) => {
      const apply = await openCluster(helm, { helm });
      const annotations = { "helm.sh/hook": "pre-install" };
      const chart = (script, container?) => [
        app(helm, SERVE),
        job(`${helm}-hook`, script, { annotations, ...container }),
      ];

      const failed = await apply(chart("echo table $((6 * 7)) is locked; exit 5"));
      expect(failed, failed.output).toMatchObject({ result: "failed", apply: ["permanent"] });
      expect(failed.said).toMatch(/container app .*exit code 5[^]*table 42 is locked/);

      const stuck = await apply(chart("exit 0", { image: node.registry.image("hook:missing") }));
      expect(stuck, stuck.output).toMatchObject({ result: "failed", apply: ["permanent"] });
      expect(stuck.said).toMatch(/-hook .*hook:missing: not found/);

      const fixed = await apply(chart("exit 0"));
      expect(fixed, fixed.output).toMatchObject({ result: "applied", apply: ["ok"], ready: ["ok"] });
    },
  );

  test("while Helm waits for a later hook, a workload's missing image ends the first attempt", async ({ expect }) => {
    const apply = await openCluster("later", { helm: "helm3" });
    const annotations = { "helm.sh/hook": "post-install", "helm.sh/hook-delete-policy": "hook-succeeded" };
    const hook = job(undefined, SERVE, { annotations });
    hook.metadata.generateName = "later-hook-";
    const run = await apply([app("later", SERVE, { image: node.registry.image("later:missing") }), hook]);
    expect(run, run.output).toMatchObject({ result: "failed", apply: ["permanent"] });
    expect(run.said).toMatch(/Deployment\/default\/later .*later:missing: not found/);
  });
});
