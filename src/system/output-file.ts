import { closeSync, fstatSync, openSync, readSync, rmSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";

/** A child's stdout or stderr, in a file. A pipe would break if this process died, which would kill the child. */
export class OutputFile {
  readonly fd: number;
  private readonly onLine: ((line: string) => void) | undefined;
  private readonly decoder = new StringDecoder("utf8");
  private offset = 0;
  private text = "";
  private unfinishedLine = "";

  /** Unless `keep` is set, the file is unlinked at once, so that a crash leaves no secrets on disk. */
  constructor(path: string, keep: boolean, onLine?: (line: string) => void) {
    rmSync(path, { force: true });
    this.fd = openSync(path, "a+", 0o600);
    if (!keep) rmSync(path);
    this.onLine = onLine;
  }

  /** Reads what was written since the last call. */
  poll(): void {
    const { size } = fstatSync(this.fd);
    // A script's `> /dev/stderr` truncates the file.
    if (size < this.offset) this.offset = 0;
    if (size === this.offset) return;
    const buffer = Buffer.allocUnsafe(size - this.offset);
    const count = readSync(this.fd, buffer, 0, buffer.length, this.offset);
    this.offset += count;
    this.append(this.decoder.write(buffer.subarray(0, count)));
  }

  /** Flushes the last line, and returns everything that was written. */
  finish(): string {
    this.poll();
    this.append(this.decoder.end());
    if (this.unfinishedLine) this.onLine?.(this.unfinishedLine);
    return this.text;
  }

  close(): void {
    closeSync(this.fd);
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
