import { setTimeout as sleep } from "node:timers/promises";

/** Gives nodes and pods the status that a kubelet would. No container runs. */
export function fakeKubelet(api) {
  let running;
  let stopped = false;
  let decide;

  const setPod = (pod, state) =>
    api.patch(`/api/v1/namespaces/${pod.metadata.namespace}/pods/${pod.metadata.name}/status`, {
      status: podStatus(pod, state),
    });

  const loop = async () => {
    const given = new Map();
    while (!stopped) {
      for (const pod of (await api.get("/api/v1/pods")).items) {
        const state = decide(pod);
        if (given.get(pod.metadata.uid) === state) continue;
        // The pod may be gone by now.
        await setPod(pod, state).then(
          () => given.set(pod.metadata.uid, state),
          () => {},
        );
      }
      await sleep(200);
    }
  };

  return {
    async node(name, { ready = true, version = "v1.34.3", message = "container runtime is down" } = {}) {
      await api.apply({ apiVersion: "v1", kind: "Node", metadata: { name } });
      const condition = ready
        ? { type: "Ready", status: "True", reason: "KubeletReady" }
        : { type: "Ready", status: "False", reason: "KubeletNotReady", message };
      await api.patch(`/api/v1/nodes/${name}/status`, {
        status: { conditions: [condition], nodeInfo: { kubeletVersion: version } },
      });
    },
    /**
     * From now on each pod gets the state that `stateOf(pod)` names: "ready", "unready" (its last container is not),
     * "no-image", "succeeded" or "failed". By default the pods of Jobs succeed, and all others are ready.
     */
    runPods(stateOf = (pod) => (pod.metadata.labels?.["job-name"] ? "succeeded" : "ready")) {
      decide = stateOf;
      running ??= loop();
    },
    async stop() {
      stopped = true;
      await running;
    },
  };
}

function podStatus({ spec: { containers } }, state) {
  const states = {
    "no-image": { waiting: { reason: "ImagePullBackOff", message: "Back-off pulling image" } },
    succeeded: { terminated: { exitCode: 0, reason: "Completed" } },
    failed: { terminated: { exitCode: 1, reason: "Error" } },
  };
  return {
    phase: { "no-image": "Pending", succeeded: "Succeeded", failed: "Failed" }[state] ?? "Running",
    conditions: [{ type: "Ready", status: state === "ready" ? "True" : "False" }],
    containerStatuses: containers.map(({ name, image }, index) => ({
      name,
      image,
      imageID: "",
      restartCount: 0,
      ready: state === "ready" || (state === "unready" && index < containers.length - 1),
      state: { running: null, waiting: null, terminated: null, ...(states[state] ?? { running: {} }) },
    })),
  };
}
