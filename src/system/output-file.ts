import { closeSync, fstatSync, openSync, readSync, rmSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";

/** One stream of a child. It goes to a file, because a pipe would die with this process and take the child along. */
export class OutputFile {
  readonly fd: number;
  private readonly onLine: ((line: string) => void) | undefined;
  private readonly decoder = new StringDecoder("utf8");
  private offset = 0;
  private text = "";
  private unfinishedLine = "";

  /** Unless it is kept, the file has no name from the start, so that no crash leaves its secrets on disk. */
  constructor(path: string, keep: boolean, onLine?: (line: string) => void) {
    rmSync(path, { force: true });
    this.fd = openSync(path, "a+", 0o600);
    if (!keep) rmSync(path);
    this.onLine = onLine;
  }

  /** Takes in what was written since the last call. */
  poll(): void {
    const { size } = fstatSync(this.fd);
    // A script's `> /dev/stderr` starts the file afresh.
    if (size < this.offset) this.offset = 0;
    if (size === this.offset) return;
    const buffer = Buffer.allocUnsafe(size - this.offset);
    const count = readSync(this.fd, buffer, 0, buffer.length, this.offset);
    this.offset += count;
    this.take(this.decoder.write(buffer.subarray(0, count)));
  }

  /** Everything that was written. */
  finish(): string {
    this.poll();
    this.take(this.decoder.end());
    if (this.unfinishedLine) this.onLine?.(this.unfinishedLine);
    return this.text;
  }

  close(): void {
    closeSync(this.fd);
  }

  private take(chunk: string): void {
    this.text += chunk;
    if (!this.onLine) return;
    const lines = chunk.split("\n");
    lines[0] = this.unfinishedLine + (lines[0] ?? "");
    this.unfinishedLine = lines.pop() ?? "";
    for (const line of lines) this.onLine(line.endsWith("\r") ? line.slice(0, -1) : line);
  }
}
