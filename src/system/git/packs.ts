import { once } from "node:events";
import { text } from "node:stream/consumers";
import { gitSpawnProblem } from "./run.ts";
import type { GitServer, PackRequest } from "./server.ts";
import { listShallow, markShallow, pruneShallow } from "./shallow.ts";
import type { GitStore } from "./store.ts";
import { TransferFailure } from "./transfer-failure.ts";

/** All of the pack arrives, or none of it. */
export async function fetchPackInto(store: GitStore, server: GitServer, request: PackRequest) {
  const shallow = request.haves?.length ? await listShallow(store) : [];
  const received = await server.fetchPack({ ...request, shallow }, async (pack, reply) => {
    await markShallow(store, reply.shallow);
    return { bytes: await indexPack(store, pack), isFiltered: reply.isFiltered };
  });
  await pruneShallow(store);
  return received;
}

async function indexPack({ git }: GitStore, pack: AsyncIterable<Buffer>): Promise<number> {
  const child = git.start(["index-pack", "--stdin", "--fix-thin"]);
  child.stdout.resume();
  const ended = Promise.all([text(child.stderr), once(child, "close")]).catch(gitSpawnProblem);
  let bytes = 0;
  try {
    for await (const chunk of pack) {
      bytes += chunk.length;
      await new Promise((resolve) => child.stdin.write(chunk, resolve));
    }
  } finally {
    child.stdin.end();
    await ended;
  }
  const exit = await ended;
  if (exit instanceof Error) throw exit;
  if (child.exitCode !== 0) throw new TransferFailure(`git index-pack failed: ${exit[0]}`);
  return bytes;
}
