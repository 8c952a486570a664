import { expect, test } from "vitest";
import { sortPods } from "../../src/kube/pods.ts";
import { StuckFinder } from "../../src/kube/stuck.ts";

const START = Date.parse("2026-01-01T00:00:00Z");
/** When a kubelet restarts a container that exits at once, in seconds. */
const RESTARTS = [1, 11, 31, 71, 151, 311, 611, 911, 1211, 1511];

const pod = (status, age = 0, list = "containerStatuses") => ({
  metadata: { uid: "p", creationTimestamp: new Date(START - age * 1000).toISOString() },
  status: { [list]: [{ name: "app", ...status }] },
});
const crashing = (second, age = 0, list?) => {
  const restartCount = RESTARTS.filter((at) => at <= second + age).length;
  const lastState = { terminated: { exitCode: 1 } };
  return pod({ restartCount, lastState, state: { waiting: { reason: "CrashLoopBackOff" } } }, age, list);
};
const waiting = (reason, message?, age?) => pod({ state: { waiting: { reason, message } } }, age);
const pull = (error, age?) => waiting("ErrImagePull", `failed to resolve reference "ghcr.io/a/b:1": ${error}`, age);
const app = (one, kind = "Deployment") => ({ address: "app", kind, pods: [one] });
const other = (kind) => ({ address: "other", kind, pods: [] });

/** The second at which the app is found stuck, in an attempt of this many. */
function stuckAt(rolloutsAt, seconds = 1200) {
  const finder = new StuckFinder(seconds * 1000, START);
  for (let second = 0; second < seconds; second++) {
    if (finder.find([rolloutsAt(second)].flat(), START + second * 1000).has("app")) return second;
  }
  return undefined;
}

test.each([
  ["a crash loop", 151, (t) => app(crashing(t))],
  ["an init container's crash loop", 151, (t) => app(crashing(t, 0, "initContainerStatuses"))],
  ["a crash loop behind a load balancer", 151, (t) => [app(crashing(t)), other("Service")]],
  [
    "a crash loop that outlasts its database's start",
    911,
    (t) => [app(crashing(t)), ...(t < 400 ? [other("StatefulSet")] : [])],
  ],
  ["an old pod that crashes twice more", 511, (t) => app(crashing(t, 700))],
  ["a tag that does not exist", 30, () => app(pull("ghcr.io/a/b:1: not found"))],
  ["a Job's unknown manifest, whatever else is slow", 30, () => [app(pull("manifest unknown"), "Job"), other("Job")]],
  ["a repository that is refused", 30, () => app(pull("pull access denied, repository does not exist"))],
  [
    "a back-off after a missing tag",
    30,
    (t) => app(t < 5 ? pull("not found") : waiting("ImagePullBackOff", 'Back-off pulling image "a"')),
  ],
  ["an old pod's missing tag, once it has pulled again", 360, () => app(pull("not found", 700))],
  ["an image that is never pulled", 30, () => app(waiting("ErrImageNeverPull"))],
  ["a name that is no image", 0, () => app(waiting("InvalidImageName"))],
])("stuck: %s, after %s seconds", (_, second, rolloutsAt) => {
  expect(stuckAt(rolloutsAt)).toBe(second);
});

test("a short attempt has less patience", () => {
  expect([stuckAt((t) => app(crashing(t)), 120), stuckAt(() => app(pull("not found")), 20)]).toEqual([60, 10]);
});

test.each([
  ["a throttled pull", () => app(pull("429 Too Many Requests - toomanyrequests: denied: rate limit"))],
  ["a registry that is down", () => app(pull("dial tcp 127.0.0.1:443: connect: connection refused"))],
  [
    "an image that is named like an error",
    () => app(waiting("ErrImagePull", 'failed to pull "notfound": ghcr.io/notfound:1: EOF')),
  ],
  ["a pull that failed once", (t) => app(t < 15 ? pull("not found") : waiting("ContainerCreating"))],
  ["a pull whose login may be on its way", () => [app(pull("401 Unauthorized")), other("ExternalSecret.example.com")]],
  ["a Secret that is not there yet", () => app(waiting("CreateContainerConfigError", 'secret "a" not found'))],
  ["a pending pod", () => app({ metadata: { uid: "p" }, status: { phase: "Pending" } })],
  ["crashes while something else is on its way", (t) => [app(crashing(t)), other("StatefulSet")]],
  ["crashes that end", (t) => app(t < 71 ? crashing(t) : pod({ restartCount: 4, state: { running: {} } }))],
  ["crashes from before the wait", () => app(crashing(0, 700))],
  ["a Job with retries left", (t) => app(crashing(t), "Job")],
])("only slow: %s", (_, rolloutsAt) => {
  expect(stuckAt(rolloutsAt)).toBeUndefined();
});

const REVISION = "deployment.kubernetes.io/revision";
const owned = (name, by, more = {}) => ({ metadata: { name, uid: name, ownerReferences: [{ uid: by }], ...more } });
const workload = (kind, status, annotations?) => ({
  kind,
  metadata: { uid: "w", generation: 2, annotations },
  spec: { selector: { matchLabels: { app: "a" } } },
  status: { observedGeneration: 2, ...status },
});
const sets = ["1", "2"].map((number) => owned(`set${number}`, "w", { annotations: { [REVISION]: number } }));
const ofSets = [owned("old", "set1", { labels: { app: "a" } }), owned("new", "set2"), owned("foreign", "another")];
const labelled = (key) => [
  owned("old", "w", { labels: { [key]: "1" } }),
  owned("new", "w", { labels: { [key]: "2" } }),
];
const rolling = (status?) => workload("Deployment", { updatedReplicas: 1, ...status }, { [REVISION]: "2" });

test.each([
  ["a Deployment", rolling(), ofSets, sets, ["new"], ["old"]],
  ["a Deployment whose edit is not observed", rolling({ observedGeneration: 1 }), ofSets, sets, [], ["old", "new"]],
  ["a Deployment that has not recreated its pods", rolling({ updatedReplicas: 0 }), ofSets, sets, [], ["old", "new"]],
  ["a Deployment whose ReplicaSets cannot be read", rolling(), ofSets, [], [], ["old"]],
  [
    "a StatefulSet",
    workload("StatefulSet", { updateRevision: "2" }),
    labelled("controller-revision-hash"),
    [],
    ["new"],
    ["old"],
  ],
  [
    "a DaemonSet",
    workload("DaemonSet", {}, { "deprecated.daemonset.template.generation": "2" }),
    labelled("pod-template-generation"),
    [],
    ["new"],
    ["old"],
  ],
])("only the current revision's pods can fail %s", (_, object, pods, replicaSets, ...expected) => {
  const { current, others } = sortPods(object, pods, replicaSets);
  expect([current, others].map((list) => list.map(({ metadata }) => metadata.name))).toEqual(expected);
});
