import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cleanEnv, startChild, type Child } from "../support/child.ts";
import { startKube } from "../support/kube.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { toolDir } from "../support/tools.ts";
import { requireGuards } from "./guards.js";
import { CONTAINERD_SOCKET, nodeFiles } from "./node-config.ts";
import { startRegistry } from "./registry.ts";

/** The kubelet takes a name that is an address as its address, and the API server then finds it for logs. */
const NODE = "127.0.0.1";
const START_MS = 240_000;

/** Every program of the node is started here, and nowhere else. */
export function startGuarded(...command: Parameters<typeof startChild>): Child {
  requireGuards();
  return startChild(...command);
}

/** A cluster of one real node, with an image registry. Its containers last until the sandbox ends. */
export async function startNode() {
  const [dir, unpacked] = [await tempDir(), toolDir("containers")];
  const bins = ["bin", "usr/bin", "usr/sbin"].map((folder) => join(unpacked, folder));
  const busybox = bins.map((folder) => join(folder, "busybox")).find(existsSync);
  const base = cleanEnv(["kubernetes"]);
  const options = { cwd: dir, env: { ...base, PATH: [...bins, base.PATH].join(delimiter) } };
  await startGuarded(busybox, ["ip", "link", "set", "lo", "up"], options).exited;

  const [kube, registry] = await Promise.all([startKube(), startRegistry(busybox)]);
  const cniPlugins = join(unpacked, "usr/lib/cni");
  await writeFiles(dir, nodeFiles({ dir, cniPlugins, pauseImage: registry.image("pause:1") }));
  const children = new Map<string, Child>();
  let ended;
  const start = (program: string, ...args: string[]) => {
    children.set(program, startGuarded(program, args, options));
    void children.get(program).exited.then(() => (ended ??= program));
  };
  const until = async (what: string, holds) => {
    for (const end = Date.now() + START_MS; !(await holds()); await sleep(250)) {
      if (!ended && Date.now() < end) continue;
      const logs = [...children].map(([program, child]) => `${program}:\n${child.output().slice(-2000)}`);
      throw new Error([ended ? `${ended} has ended.` : `Still waiting for ${what}.`, ...logs].join("\n\n"));
    }
  };

  const access = `--kubeconfig=${kube.kubeconfig}`;
  const alone = [access, "--secure-port=0", "--leader-elect=false"];
  start("containerd", "--config=containerd.toml");
  start("kube-controller-manager", ...alone, `--flex-volume-plugin-dir=${dir}/volume-plugins`);
  start("kube-scheduler", ...alone);
  await until("containerd", () => existsSync(CONTAINERD_SOCKET));
  start("kubelet", access, "--config=kubelet.json", `--hostname-override=${NODE}`);
  await until("a node that takes pods", async () => {
    const node = await kube.get(`/api/v1/nodes/${NODE}`);
    return node && !node.spec.taints && (await kube.get("/api/v1/namespaces/default/serviceaccounts/default"));
  });

  const stop = async () => {
    for (const child of children.values()) child.signal("SIGKILL");
    registry.stop();
    await kube.stop();
  };
  return { kube, registry, stop };
}
