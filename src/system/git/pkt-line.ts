// The framing of git's protocols (gitprotocol-common).
import { TransferFailure } from "./transfer-failure.ts";

export const FLUSH = "0000";
export const DELIMITER = "0001";

export function packet(line: string): string {
  return (Buffer.byteLength(line) + 4).toString(16).padStart(4, "0") + line;
}

export function textOf(line: Buffer): string {
  return line.toString().replace(/\n$/, "");
}

/**
 * The packets up to the first flush, without delimiters. It throws if the stream ends before that, so that a reply
 * which was cut short is never taken for a shorter one.
 */
export async function* readPackets(stream: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): AsyncGenerator<Buffer> {
  let data = Buffer.alloc(0);
  let isFlushed = false;
  // It reads on to the end, so that the connection can be used again.
  for await (const chunk of stream) {
    if (!isFlushed) data = Buffer.concat([data, chunk]);
    while (!isFlushed && data.length >= 4) {
      const header = data.toString("latin1", 0, 4);
      if (!/^[\da-f]{4}$/i.test(header)) throw new TransferFailure("The reply is not in git's protocol.");
      const length = Math.max(4, parseInt(header, 16));
      if (data.length < length) break;
      const line = data.subarray(4, length);
      data = data.subarray(length);
      isFlushed = header === FLUSH;
      if (line.toString("latin1", 0, 4) === "ERR ") throw new TransferFailure(textOf(line.subarray(4)));
      if (line.length > 0) yield line;
    }
  }
  if (!isFlushed) throw new TransferFailure("The server hung up unexpectedly.");
}

/** The data of a multiplexed stream. What the server says beside it goes to `onMessage`. */
export async function* readSideband(packets: AsyncIterable<Buffer>, onMessage?: (text: string) => void) {
  for await (const line of packets) {
    const [band, content] = [line[0], line.subarray(1)];
    if (band === 1) yield content;
    else if (band === 2) onMessage?.(content.toString());
    else throw new TransferFailure(textOf(content));
  }
}
