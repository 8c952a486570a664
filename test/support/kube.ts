import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cleanEnv, startChild } from "./child.ts";
import { apiClient } from "./kube-client.ts";
import { fakeKubelet } from "./kube-kubelet.ts";
import { tempDir, writeFiles } from "./temp.ts";
import { toolPath } from "./tools.ts";

const TOKENS = { admin: "admin-token-of-the-tests", reader: "reader-token-of-the-tests" };
const START_MS = 240_000;

export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer());
  await Promise.all(servers.map((server) => new Promise((done) => server.listen(0, "127.0.0.1", done))));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => new Promise((done) => server.close(done))));
  return ports;
}

/**
 * A real control plane on loopback: etcd, kube-apiserver and, with `controllers`, kube-controller-manager. Without
 * that, nothing makes pods, collects garbage or finishes the deletion of a namespace. Start one per test file.
 */
export async function startKube({ controllers = false } = {}) {
  const dir = await tempDir();
  const [etcdPort, peerPort, port] = await freePorts(3);
  const server = `https://127.0.0.1:${port}`;
  const tls = selfSigned(dir);
  const configFor = (user) => kubeconfigText(server, tls.cert, { token: TOKENS[user] });
  await writeFiles(dir, {
    "tokens.csv": `${TOKENS.admin},admin,1,system:masters\n${TOKENS.reader},reader,2\n`,
    "admin.yaml": configFor("admin"),
    "reader.yaml": configFor("reader"),
  });
  const kubeconfig = join(dir, "admin.yaml");
  const env = { ...cleanEnv(["kubernetes"]), GOMAXPROCS: undefined };

  const children = [];
  let died;
  const start = (program, flags) => {
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const child = startChild(toolPath("kubernetes", program), args, { cwd: dir, env });
    void child.exited.then(() => (died ??= `${program} ended:\n${child.output().slice(-2000)}`));
    children.push(child);
  };
  const kill = () => children.forEach((child) => child.signal("SIGKILL"));
  process.once("exit", kill);

  const api = apiClient(server, tls.cert, TOKENS.admin);
  const kubelet = fakeKubelet(api);
  const stop = async () => {
    await kubelet.stop();
    api.close();
    kill();
    process.off("exit", kill);
    await Promise.all(children.map((child) => child.exited));
  };
  const answers = async (path) => {
    const end = Date.now() + START_MS;
    while ((await api.request("GET", path).catch(() => ({}))).status !== 200) {
      if (died || Date.now() > end) throw new Error(died ?? `${path} did not answer.`);
      await sleep(200);
    }
  };

  try {
    start("etcd", etcdFlags(etcdPort, peerPort));
    start("kube-apiserver", apiServerFlags(etcdPort, port));
    await answers("/readyz");
    await answers("/api/v1/namespaces/kube-system");
    await answers("/api/v1/namespaces/default");
    await api.apply(...READER);
    if (controllers) {
      start("kube-controller-manager", controllerFlags(kubeconfig));
      await answers("/api/v1/namespaces/default/serviceaccounts/default");
    }
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    ...api,
    server,
    /** For 127.0.0.1. It is its own authority, so it also serves for a webhook and as a client certificate. */
    tls,
    token: TOKENS.admin,
    kubeconfig,
    /** A user who may get, list and watch everything, and write nothing. */
    readOnlyKubeconfig: join(dir, "reader.yaml"),
    kubelet,
    kubectl: (args, input) =>
      startChild(toolPath("kubernetes", "kubectl"), args, { cwd: dir, input, env: { ...env, KUBECONFIG: kubeconfig } })
        .exited,
    stop,
  };
}

export function kubeconfigText(server, authority, user, cluster = {}) {
  const data = Buffer.from(authority).toString("base64");
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    "current-context": "test",
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
    clusters: [{ name: "test", cluster: { server, "certificate-authority-data": data, ...cluster } }],
    users: [{ name: "test", user }],
  });
}

function selfSigned(dir) {
  const args = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tls.key -out tls.crt -days 2";
  const names = ["-subj", "/CN=test/O=system:masters", "-addext", "subjectAltName=IP:127.0.0.1"];
  execFileSync("openssl", [...args.split(" "), ...names], { cwd: dir, stdio: "pipe" });
  return { cert: readFileSync(join(dir, "tls.crt"), "utf8"), key: readFileSync(join(dir, "tls.key"), "utf8") };
}

function etcdFlags(port, peerPort) {
  const [clients, peers] = [port, peerPort].map((number) => `http://127.0.0.1:${number}`);
  return {
    "data-dir": "etcd",
    "listen-client-urls": clients,
    "advertise-client-urls": clients,
    "listen-peer-urls": peers,
    "initial-advertise-peer-urls": peers,
    "initial-cluster": `default=${peers}`,
    "unsafe-no-fsync": true,
  };
}

function apiServerFlags(etcdPort, port) {
  return {
    "etcd-servers": `http://127.0.0.1:${etcdPort}`,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "secure-port": port,
    "endpoint-reconciler-type": "none",
    "service-cluster-ip-range": "10.96.0.0/16",
    "tls-cert-file": "tls.crt",
    "tls-private-key-file": "tls.key",
    "client-ca-file": "tls.crt",
    "token-auth-file": "tokens.csv",
    "authorization-mode": "RBAC",
    "service-account-issuer": `https://127.0.0.1:${port}`,
    "service-account-key-file": "tls.crt",
    "service-account-signing-key-file": "tls.key",
  };
}

function controllerFlags(kubeconfig) {
  return {
    kubeconfig,
    "bind-address": "127.0.0.1",
    "secure-port": 0,
    "leader-elect": false,
    // At its default of 20 requests a second, a wait for many workloads would measure that limit.
    "kube-api-qps": 1000,
    "kube-api-burst": 1000,
    // The fake kubelet sends no heartbeats, so its nodes would be marked unreachable.
    controllers: "*,-nodelifecycle",
  };
}

const RBAC = "rbac.authorization.k8s.io";
const READER = [
  {
    apiVersion: `${RBAC}/v1`,
    kind: "ClusterRole",
    metadata: { name: "test-reader" },
    rules: [{ apiGroups: ["*"], resources: ["*"], verbs: ["get", "list", "watch"] }],
  },
  {
    apiVersion: `${RBAC}/v1`,
    kind: "ClusterRoleBinding",
    metadata: { name: "test-reader" },
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: "test-reader" },
    subjects: [{ apiGroup: RBAC, kind: "User", name: "reader" }],
  },
];
