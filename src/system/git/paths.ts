import { isUtf8 } from "node:buffer";

/*
 * Git's file names are bytes. In one that is not UTF-8, each high byte becomes a lone surrogate, so that two such
 * names never decode to the same string.
 */
const RAW_BYTES = 0xdc00;

/** The fields of a command's `-z` output. */
export function splitFields(output: Buffer): string[] {
  if (isUtf8(output)) return output.toString().split("\0").slice(0, -1);
  return output
    .toString("latin1")
    .split("\0")
    .slice(0, -1)
    .map((field) => {
      const bytes = Buffer.from(field, "latin1");
      if (isUtf8(bytes)) return bytes.toString();
      return [...bytes].map((byte) => String.fromCharCode(byte < 0x80 ? byte : RAW_BYTES + byte)).join("");
    });
}

export function pathBytes(path: string): Buffer {
  return Buffer.concat(
    path
      .split(/([\udc80-\udcff])/u)
      .map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - RAW_BYTES) : Buffer.from(part))),
  );
}

/** Quotes a path in C style, for a git command that reads one path per line. */
export function quotePath(path: string): string {
  const escape = (char: string) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`;
  const bytes = pathBytes(path).toString("latin1");
  return `"${bytes.replace(/[^ -~]|["\\]/g, escape)}"`;
}

/** Splits `DETAILS<tab>PATH`, as `ls-tree` and `ls-files` print an entry. */
export function splitEntry(field: string): { details: string[]; path: string } {
  const tab = field.indexOf("\t");
  return { details: field.slice(0, tab).split(" "), path: field.slice(tab + 1) };
}
