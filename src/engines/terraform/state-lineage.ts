import { inflateRawSync } from "node:zlib";

const END_OF_DIRECTORY = Buffer.from("PK\x05\x06", "latin1");

/** The lineage of the state that a plan file was made from, which its JSON omits. An encrypted plan gives none. */
export function readStateLineage(planFile: Buffer): string | undefined {
  try {
    const head = readZipEntry(planFile, "tfstate")?.toString("utf8", 0, 1024) ?? "";
    return /"lineage":\s*"([^"]+)"/.exec(head)?.[1];
  } catch {
    return undefined;
  }
}

function readZipEntry(zip: Buffer, name: string): Buffer | undefined {
  const end = zip.lastIndexOf(END_OF_DIRECTORY);
  if (end < 0) return undefined;
  for (let entry = zip.readUInt32LE(end + 16); entry < end;) {
    const nameEnd = entry + 46 + zip.readUInt16LE(entry + 28);
    if (zip.toString("utf8", entry + 46, nameEnd) === name) {
      const header = zip.readUInt32LE(entry + 42);
      const start = header + 30 + zip.readUInt16LE(header + 26) + zip.readUInt16LE(header + 28);
      const data = zip.subarray(start, start + zip.readUInt32LE(entry + 20));
      return zip.readUInt16LE(entry + 10) === 0 ? data : inflateRawSync(data);
    }
    entry = nameEnd + zip.readUInt16LE(entry + 30) + zip.readUInt16LE(entry + 32);
  }
  return undefined;
}
