import { stringify } from "smol-toml";

export const CONTAINERD_SOCKET = "/run/containerd/containerd.sock";

/** The settings of a node in a user namespace: no cgroups, no iptables, and no folder but `dir` and the private ones. */
export function nodeFiles({ dir, cniPlugins, pauseImage }) {
  const snapshotters = ["aufs", "btrfs", "devmapper", "zfs"].map((name) => `io.containerd.snapshotter.v1.${name}`);
  const containerd = {
    version: 2,
    // The first would make a folder in the machine's /opt.
    disabled_plugins: ["io.containerd.internal.v1.opt", ...snapshotters],
    plugins: {
      "io.containerd.grpc.v1.cri": {
        sandbox_image: pauseImage,
        containerd: { snapshotter: "native" },
        cni: { bin_dir: cniPlugins, conf_dir: `${dir}/cni` },
        disable_apparmor: true,
        disable_cgroup: true,
        disable_hugetlb_controller: true,
        restrict_oom_score_adj: true,
      },
    },
  };
  const kubelet = {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    address: "127.0.0.1",
    // The API server reads logs with no client certificate. Nothing outside the sandbox can reach this port.
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
    authorization: { mode: "AlwaysAllow" },
    cgroupsPerQOS: false,
    containerRuntimeEndpoint: `unix://${CONTAINERD_SOCKET}`,
    enforceNodeAllocatable: [],
    // However full the machine's disk is, no pod is evicted and no image is removed.
    evictionHard: { "nodefs.available": "0%" },
    imageGCHighThresholdPercent: 100,
    failSwapOn: false,
    featureGates: { KubeletInUserNamespace: true },
    localStorageCapacityIsolation: false,
    makeIPTablesUtilChains: false,
    registryPullQPS: 0,
    resolvConf: "",
    volumePluginDir: `${dir}/volume-plugins`,
  };
  // A node is not ready without a network, though its pods all use `hostNetwork`.
  const network = { cniVersion: "0.3.1", name: "loopback", plugins: [{ type: "loopback" }] };
  return {
    "containerd.toml": stringify(containerd),
    "kubelet.json": JSON.stringify(kubelet),
    "cni/loopback.conflist": JSON.stringify(network),
  };
}
