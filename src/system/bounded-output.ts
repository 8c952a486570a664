import { closeSync, existsSync, openSync, readSync } from "node:fs";
import type { ProgressOutput } from "../model/shell.ts";

const MIB = 2 ** 20;
export const PIECE_BYTES = MIB;
const HEAD_BYTES = 8 * MIB;
const TAIL_BYTES = MIB;
/** A longer line is left out whole, since a part of it might end inside a secret. */
const LINE_BYTES = 32 * MIB;
const NEWLINE = 0x0a;
const LONG_LINE = `[A line of more than ${LINE_BYTES / MIB} MiB is left out.]\n`;
const CUT = `[This command has printed more than ${HEAD_BYTES / MIB} MiB. The middle of its output is left out.]\n`;

/** Takes a stream piece by piece, and gives its lines to `onLine`. */
export interface OutputSink {
  push(bytes: Buffer): void;
  finish(): string;
}

/** Output of any length, of which it keeps the start, the end, and the lines between that `keeps` names. */
export class BoundedOutput implements OutputSink {
  private readonly keeps: ProgressOutput["keeps"];
  private readonly onLine: ((line: string) => void) | undefined;
  private readonly head: string[] = [];
  private headBytes = 0;
  /** Whole lines, in pieces. Those that `keeps` names have been given to `onLine` already. */
  private readonly tail: { bytes: Buffer; kept: string[] }[] = [];
  private tailBytes = 0;
  private isCut = false;
  private unfinished: Buffer[] = [];
  private unfinishedBytes = 0;

  constructor({ keeps }: ProgressOutput, onLine?: (line: string) => void) {
    this.keeps = keeps;
    this.onLine = onLine;
  }

  push(bytes: Buffer): void {
    const end = bytes.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      const firstEnd = bytes.indexOf(NEWLINE) + 1;
      this.addLines(Buffer.concat([this.endLine(bytes.subarray(0, firstEnd)), bytes.subarray(firstEnd, end)]));
    }
    this.unfinishedBytes += bytes.length - end;
    if (this.unfinishedBytes > LINE_BYTES) this.unfinished = [];
    else this.unfinished.push(Buffer.from(bytes.subarray(end)));
  }

  finish(): string {
    if (this.unfinishedBytes > 0) this.addLines(this.endLine(Buffer.alloc(0)));
    const tail = this.tail.map(({ bytes }) => bytes.toString()).join("");
    if (this.onLine) for (const line of splitLines(tail)) if (!this.keeps?.(line)) this.onLine(line);
    return this.head.join("") + tail;
  }

  private endLine(rest: Buffer): Buffer {
    const line = this.unfinishedBytes > LINE_BYTES ? Buffer.from(LONG_LINE) : Buffer.concat([...this.unfinished, rest]);
    [this.unfinished, this.unfinishedBytes] = [[], 0];
    return line;
  }

  private addLines(bytes: Buffer): void {
    if (this.headBytes < HEAD_BYTES) {
      this.headBytes += bytes.length;
      return this.addToHead(bytes.toString());
    }
    const kept = this.keeps ? splitLines(bytes.toString()).filter(this.keeps) : [];
    for (const line of kept) this.onLine?.(line);
    // A slice would keep the whole piece's text alive.
    this.tail.push({ bytes, kept: kept.map((line) => Buffer.from(`${line}\n`).toString()) });
    this.tailBytes += bytes.length;
    for (
      let oldest = this.tail[0];
      oldest && this.tailBytes - oldest.bytes.length >= TAIL_BYTES;
      oldest = this.tail[0]
    ) {
      if (!this.isCut) this.addToHead(CUT);
      this.isCut = true;
      this.head.push(oldest.kept.join(""));
      this.tailBytes -= oldest.bytes.length;
      this.tail.shift();
    }
  }

  private addToHead(text: string): void {
    this.head.push(text);
    if (this.onLine) for (const line of splitLines(text)) this.onLine(line);
  }
}

function splitLines(text: string): string[] {
  const lines = text.split(/\r?\n/);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

/** For the post step: a command's `log`, bounded as it was for the process that ran it. */
export function readBoundedOutput(path: string, progress: ProgressOutput = {}): string | undefined {
  if (!existsSync(path)) return undefined;
  const [fd, buffer, output] = [openSync(path, "r"), Buffer.allocUnsafe(PIECE_BYTES), new BoundedOutput(progress)];
  try {
    for (let count = readSync(fd, buffer); count > 0; count = readSync(fd, buffer))
      output.push(buffer.subarray(0, count));
    return output.finish();
  } finally {
    closeSync(fd);
  }
}
