import { closeSync, fstatSync, openSync, readSync, rmSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { Problem } from "../model/problem.ts";
import { PIECE_BYTES, type OutputSink } from "./bounded-output.ts";

/** Above the limit for a plan, which has an error of its own, and below the longest string that Node can hold. */
const MAX_DATA_BYTES = 300 * 2 ** 20;

/** A child's stdout or stderr, in a file. A pipe would break if this process died, which would kill the child. */
export class OutputFile {
  readonly fd: number;
  private readonly sink: OutputSink;
  private offset = 0;

  /** Unless `keep` is set, the file is unlinked at once, so that a crash leaves no secrets on disk. */
  constructor(path: string, keep: boolean, sink: OutputSink) {
    rmSync(path, { force: true });
    this.fd = openSync(path, "a+", 0o600);
    if (!keep) rmSync(path);
    this.sink = sink;
  }

  /** Reads what was written since the last call, or `limit` bytes of it. */
  poll(limit = Infinity): void {
    const { size } = fstatSync(this.fd);
    // A script's `> /dev/stderr` truncates the file.
    if (size < this.offset) this.offset = 0;
    if (size === this.offset) return;
    const end = Math.min(size, this.offset + limit);
    const buffer = Buffer.allocUnsafe(Math.min(end - this.offset, PIECE_BYTES));
    for (let count = 1; count > 0 && this.offset < end; this.offset += count) {
      count = readSync(this.fd, buffer, 0, buffer.length, this.offset);
      this.sink.push(buffer.subarray(0, count));
    }
  }

  /** Flushes the last line, and returns what the sink has kept. */
  finish(): string {
    this.poll();
    return this.sink.finish();
  }

  close(): void {
    closeSync(this.fd);
  }
}

/** Output that is data, of which no part may be missing. */
export class WholeOutput implements OutputSink {
  private readonly program: string;
  private readonly onLine: ((line: string) => void) | undefined;
  private readonly decoder = new StringDecoder("utf8");
  private bytes = 0;
  private text = "";
  private unfinishedLine = "";

  constructor(program: string, onLine?: (line: string) => void) {
    this.program = program;
    this.onLine = onLine;
  }

  push(bytes: Buffer): void {
    this.bytes += bytes.length;
    if (this.bytes <= MAX_DATA_BYTES) this.append(this.decoder.write(bytes));
    else this.text = this.unfinishedLine = "";
  }

  finish(): string {
    if (this.bytes > MAX_DATA_BYTES) {
      throw new Problem({
        what: `${this.program} printed more than the limit of ${MAX_DATA_BYTES / 2 ** 20} MiB for a plan or a render.`,
        fix: "Have it print only what is to change, or split the stage.",
      });
    }
    this.append(this.decoder.end());
    if (this.unfinishedLine) this.onLine?.(this.unfinishedLine);
    return this.text;
  }

  private append(chunk: string): void {
    this.text += chunk;
    if (!this.onLine) return;
    const lines = chunk.split("\n");
    lines[0] = this.unfinishedLine + (lines[0] ?? "");
    this.unfinishedLine = lines.pop() ?? "";
    for (const line of lines) this.onLine(line.endsWith("\r") ? line.slice(0, -1) : line);
  }
}
