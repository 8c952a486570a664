// A kubelet that runs as plain root sets kernel.panic and vm.overcommit_memory for the whole machine, and makes cgroups.
// These guards keep it from changing anything outside its namespaces.
import { execFileSync } from "node:child_process";
import { accessSync, constants, existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

const NAMESPACES = ["user", "net", "mnt", "pid", "uts", "ipc"];
const KERNEL_SETTINGS = ["/proc/sys/vm", "/proc/sys/kernel"];
const CGROUPS = "/sys/fs/cgroup";
/** Where the kubelet and containerd keep their sockets, state and logs. */
const PRIVATE_FOLDERS = ["/run", "/var/lib", "/var/log"];
const PRIVATE_SOURCE = "slipway-node";

/** The namespaces of this process. The sandbox is told those of the machine, in SLIPWAY_MACHINE_NAMESPACES. */
export const currentNamespaces = () => NAMESPACES.map((kind) => readlinkSync(`/proc/self/ns/${kind}`));

export function setGuards() {
  // Anywhere else, these mounts would themselves change the machine.
  refuseOn(sharedNamespaces());
  const mount = (...args) => {
    try {
      execFileSync("mount", args, { stdio: "pipe" });
    } catch (error) {
      refuseOn([error.message.trim()]);
    }
  };
  for (const folder of KERNEL_SETTINGS) mount("--bind", folder, folder);
  for (const folder of new Set([...KERNEL_SETTINGS, CGROUPS, ...cgroupMounts()]))
    mount("-o", "remount,bind,ro", folder);
  for (const folder of PRIVATE_FOLDERS) mount("-t", "tmpfs", "-o", "mode=755", PRIVATE_SOURCE, folder);
  // The kubelet wants this. It reaches no further than the mount namespace, which began as a private copy.
  mount("--make-rshared", "/");
  requireGuards();
}

/** Throws unless every guard holds. It asks the kernel, and does not trust that `setGuards` has run. */
export function requireGuards() {
  const sources = new Map(readMounts().map(({ folder, source }) => [folder, source]));
  const cgroups = [CGROUPS, ...cgroupMounts(), ...readdirSync(CGROUPS).map((name) => `${CGROUPS}/${name}`)];
  const controls = [
    "/proc/sys/vm/overcommit_memory",
    "/proc/sys/kernel/panic",
    ...new Set(cgroups.map((folder) => `${folder}/cgroup.procs`).filter(existsSync)),
  ];
  refuseOn([
    ...sharedNamespaces(),
    ...controls.filter(mayBeWritable).map((file) => `${file} is writable`),
    ...PRIVATE_FOLDERS.filter((folder) => sources.get(folder) !== PRIVATE_SOURCE).map((one) => `${one} is not private`),
  ]);
}

function refuseOn(faults) {
  if (faults.length > 0) throw new Error(`The node refuses to start without its guards:\n- ${faults.join("\n- ")}`);
}

function sharedNamespaces() {
  const outside = process.env.SLIPWAY_MACHINE_NAMESPACES?.split(" ") ?? [];
  const hasAllUsers = readFileSync("/proc/self/uid_map", "utf8").includes("4294967295");
  if (hasAllUsers || outside.length !== NAMESPACES.length) return ["this is not the sandbox of `npm run test:node`"];
  return currentNamespaces()
    .filter((namespace) => outside.includes(namespace))
    .map((namespace) => `the namespace ${namespace} is the machine's`);
}

function mayBeWritable(file) {
  try {
    accessSync(file, constants.W_OK);
    return true;
  } catch (error) {
    return !["EROFS", "EACCES"].includes(error.code);
  }
}

function readMounts() {
  const lines = readFileSync("/proc/self/mounts", "utf8").trim().split("\n");
  return lines.map((line) => line.split(" ")).map(([source, folder, type]) => ({ source, folder, type }));
}

function cgroupMounts() {
  return readMounts().flatMap(({ folder, type }) => (/^cgroup2?$/.test(type) ? [folder] : []));
}
