// Fetches and pushes with git's own client: over SSH, with a user's own logins, with the machine's settings for git, or
// from a server that does not speak protocol version 2. It leaves out no file, and history only when told to.
import { createHash, randomUUID } from "node:crypto";
import { readFile, rename } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { connectGit, type ConnectionOptions } from "./connection.ts";
import type { RefUpdate } from "./server.ts";
import type { GitStore } from "./store.ts";
import { TransferFailure, unlessNotOnRemote } from "./transfer-failure.ts";

/** Each call is one attempt. It throws a `TransferFailure`. */
export interface GitClient {
  /** The commit that `source`, a ref or an ID, names. Nothing when the remote has none. */
  fetch(source: string, shallow?: boolean): Promise<string | undefined>;
  listBranchRefs: () => Promise<Map<string, string>>;
  push(update: RefUpdate): Promise<void>;
}

export function createGitClient(store: GitStore, options: ConnectionOptions): GitClient {
  const { url } = options;
  const call = connectGit(store, options);
  // Fetches that overlap would each download the same objects.
  const serially = pLimit(1);

  async function run(args: string[]): Promise<string> {
    const { code, stdout, stderr } = await call(args);
    if (code === 0) return stdout.toString();
    throw new TransferFailure(`${stderr}\n${/^!\t.*\t(.*)$/m.exec(stdout.toString())?.[1] ?? ""}`);
  }

  async function fetch(source: string, shallow = false): Promise<string> {
    // A unique ref name avoids races with other processes, and stale lock files from killed ones.
    const ref = `refs/incoming-${randomUUID()}`;
    const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune"];
    try {
      await run(["fetch", ...flags, ...(shallow ? ["--depth=1"] : []), "--", url, `${source}:${ref}`]);
    } catch (error) {
      // The server cannot cut history short, or a killed process has left the lock that only a shallow fetch takes.
      if (shallow && error instanceof TransferFailure && error.message.includes("shallow")) return fetch(source);
      throw error;
    }
    // It is kept under a name derived from its source, so that the next fetch asks only for what is new.
    const commit = (await readFile(join(store.dir, ref), "utf8")).trim();
    const name = createHash("sha256").update(source).digest("hex").slice(0, 32);
    await rename(join(store.dir, ref), join(store.dir, "refs", `seen-${name}`));
    return commit;
  }

  return {
    fetch: (source, shallow) => serially(() => fetch(source, shallow).catch(unlessNotOnRemote)),
    async listBranchRefs() {
      const lines = (await run(["ls-remote", "--heads", "--", url])).matchAll(/^(\w+)\t(.+)$/gm);
      return new Map([...lines].map(([, tip = "", ref = ""]) => [ref, tip]));
    },
    async push({ ref, from = "", to = "" }) {
      // The lease never forces a push here. It prevents a fast-forward from restoring a deleted or rewound branch.
      const flags = ["--porcelain", "--no-signed", "--no-follow-tags", `--force-with-lease=${ref}:${from}`];
      await run(["push", ...flags, "--recurse-submodules=no", "--", url, `${to}:${ref}`]);
    },
  };
}
