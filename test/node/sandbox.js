// Runs a command in user, network, mount, PID, UTS and IPC namespaces of its own, behind the guards.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { root } from "../../scripts/setup.js";
import { currentNamespaces } from "./guards.js";

/** Only a process outside a user namespace can give it more than one user, so the two meet on descriptor 3. */
const AWAIT_USERS = 'echo >&3 && read -r _ <&3 && exec "$@" 3>&-';
/** If this process dies, so does the sandbox's first process, and the kernel then ends all the others. */
const OTHER_NAMESPACES = [
  ...["setpriv", "--pdeathsig", "KILL"],
  ...["unshare", "--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc"],
];
/** The first process inherits containerd's shims. A shell reaps them, and Node would not. */
const INIT = ["sh", "-c", '"$@"; exit $?', "init"];

/** Gives the command's exit code. `output` takes what it prints, which otherwise goes where this process's does. */
export async function runInSandbox(command, { env = process.env, output = "inherit" } = {}) {
  const entry = [process.execPath, fileURLToPath(new URL("sandbox-entry.js", import.meta.url))];
  const args = ["--user", "sh", "-c", AWAIT_USERS, "sh", ...OTHER_NAMESPACES, ...INIT, ...entry, ...command];
  const direct = Object.entries(env).filter(([name]) => !/_proxy$/i.test(name));
  const child = spawn("unshare", args, {
    cwd: root,
    env: { ...Object.fromEntries(direct), SLIPWAY_MACHINE_NAMESPACES: currentNamespaces().join(" ") },
    stdio: ["ignore", output, output, "pipe"],
  });
  child.stdio[3].once("data", () => {
    for (const map of ["uid_map", "gid_map"]) writeFileSync(`/proc/${child.pid}/${map}`, "0 0 65536");
    child.stdio[3].end("\n");
  });
  const [code] = await once(child, "exit");
  return code ?? 1;
}
