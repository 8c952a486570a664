import type { Socket } from "node:net";
import { gitSpawnProblem, gitFailure, type Git } from "./run.ts";

export type ReadObject = (id: string) => Promise<Buffer>;

export class MissingObject extends Error {}

/** For a `catch`: nothing, if the store lacks the object. */
export function unlessMissingObject(error: unknown): undefined {
  if (error instanceof MissingObject) return undefined;
  throw error;
}

const IDLE_MS = 500;

/** Serves reads from one `git cat-file`, which starts on demand, ends when idle, and never keeps Node alive. */
export function createObjectReader(git: Git): ReadObject {
  let batch: CatFileProcess | undefined;
  return (id) => {
    if (!batch?.open) batch = new CatFileProcess(git);
    return batch.read(id);
  };
}

class CatFileProcess {
  open = true;
  private readonly child;
  private readonly waiting: { resolve(content: Buffer): void; reject(error: Error): void }[] = [];
  private chunks: Buffer[] = [];
  private received = 0;
  /** The size in bytes of the next reply, once its header has arrived. */
  private needed = 0;
  private idle?: NodeJS.Timeout;

  constructor(git: Git) {
    let stderr = "";
    this.child = git.start(["cat-file", "--batch"]);
    this.child.stdout.on("data", (chunk: Buffer) => this.receive(chunk));
    this.child.stderr.on("data", (chunk: Buffer) => (stderr += chunk.toString()));
    this.child.on("error", (error) => this.fail(gitSpawnProblem(error)));
    this.child.on("close", () => this.fail(gitFailure(["cat-file"], stderr)));
  }

  read(id: string): Promise<Buffer> {
    clearTimeout(this.idle);
    this.setRef("ref");
    this.child.stdin.write(`${id}\n`);
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }

  private receive(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.received += chunk.length;
    if (this.received < this.needed) return;
    const rest = this.resolveReplies(Buffer.concat(this.chunks));
    this.chunks = [rest];
    this.received = rest.length;
    if (this.waiting.length > 0) return;
    this.setRef("unref");
    this.idle = setTimeout(() => {
      this.open = false;
      this.child.stdin.end();
    }, IDLE_MS).unref();
  }

  /** Resolves the reads whose replies are complete, and returns the remaining bytes. */
  private resolveReplies(data: Buffer): Buffer {
    for (let end = data.indexOf("\n"); end >= 0; end = data.indexOf("\n")) {
      const [id, , size] = data.toString("latin1", 0, end).split(" ");
      this.needed = size === undefined ? end + 1 : end + Number(size) + 2;
      if (data.length < this.needed) return data;
      const reader = this.waiting.shift();
      if (size === undefined) reader?.reject(new MissingObject(`Git has no object ${id}.`));
      else reader?.resolve(data.subarray(end + 1, this.needed - 1));
      data = data.subarray(this.needed);
    }
    this.needed = 0;
    return data;
  }

  private setRef(how: "ref" | "unref"): void {
    this.child[how]();
    for (const pipe of [this.child.stdin, this.child.stdout, this.child.stderr]) (pipe as Socket)[how]();
  }

  private fail(error: Error): void {
    this.open = false;
    for (const reader of this.waiting.splice(0)) reader.reject(error);
  }
}
