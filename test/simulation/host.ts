import type { Disk } from "../../src/model/disk.ts";
import type { Host } from "../../src/model/host.ts";
import { createSecrets } from "../../src/system/secrets.ts";
import { createEngine } from "./engine.ts";
import type { Job } from "./runner.ts";
import type { World } from "./world.ts";

/** What a process has of its machine. */
export function createHost(world: World, job: Job): Host {
  const absent = () => Promise.reject(new Error("No spec here runs a command or names a kubeconfig."));
  return {
    shell: { env: {}, run: absent, which: absent },
    probe: { cluster: absent, nodes: absent, http: absent },
    disk: createDisk(job),
    clock: job.clock,
    openEngine: (context) => createEngine(world, job, context),
    newSecrets: () => createSecrets({ hashKey: world.hashKey }),
    disposable: !job.cli,
    scratch: "/scratch",
    signal: job.cancel.signal,
    onProgress: () => undefined,
  };
}

function createDisk(job: Job): Disk {
  const { files } = job.machine;
  const remove = (path: string) => {
    for (const file of files.keys()) if (`${file}/`.startsWith(`${path}/`)) files.delete(file);
  };
  return {
    read: (path) => job.call(`disk: read ${path}`, () => files.get(path)),
    write: (path, content) => job.call(`disk: write ${path}`, () => void files.set(path, Buffer.from(content))),
    remove: (path) => job.call(`disk: remove ${path}`, () => remove(path)),
    makeDir: async () => undefined,
    find: async (root, paths) =>
      paths.flatMap((path) => {
        const size = files.get(`${root}/${path}`)?.length;
        return size === undefined ? [] : { path, size, escapes: false };
      }),
  };
}
