// A real API server. No kubelet runs: the test sets the status that one would.
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { startKube } from "../support/kube.ts";
import { startWorld } from "../support/world.ts";

// Each scenario is many runs of the action.
vi.setConfig({ testTimeout: 900_000 });

let kube;

beforeAll(async () => void (kube = await startKube()));
afterAll(() => kube?.stop());

test("a node that is no longer ready opens an issue, where its machine is replaced", async () => {
  const world = await startWorld({ env: { CLUSTER: kube.kubeconfig } });
  const { github } = world;
  await kube.kubelet.node("worker-1");
  await world.ship(world.clusterFiles({ worker: "1" }, { spec: { kubeconfig: { env: "CLUSTER" } } }));
  const { id } = world.state().worker;

  await kube.kubelet.node("worker-1", { ready: false });
  const swept = await world.run(github.schedule());
  expect(github.issues(), swept.log + swept.summary).toMatchObject([{ open: true }]);
  const [{ number }] = github.issues();
  expect(world.planComment(number)).toMatch(/no longer ready.*worker-1/);

  await world.say(number, "alice", "/plan --replace terraform_data.worker");
  await kube.kubelet.node("worker-1");
  const { outputs, log } = await world.say(number, "bob", "/approve");
  expect(outputs.result, log).toBe("applied");
  expect(world.state().worker.id).not.toBe(id);
  expect(github.issues()).toMatchObject([{ open: false }]);
});
