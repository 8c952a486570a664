// One folder, as git stores it. Names are bytes, held as Latin-1.

export interface FolderEntry {
  mode: string;
  id: string;
}

export const FOLDER_MODE = "40000";
const ID_BYTES = 20;

export function parseFolder(object: Buffer): Map<string, FolderEntry> {
  const entries = new Map<string, FolderEntry>();
  for (let start = 0; start < object.length;) {
    const [space, end] = [object.indexOf(" ", start), object.indexOf(0, start)];
    if (space < 0 || end < space) throw new Error("A tree in git is damaged.");
    // Some old tools wrote a leading zero, which a server may refuse in a new tree.
    const mode = object.toString("latin1", start, space).replace(/^0/, "");
    entries.set(object.toString("latin1", space + 1, end), {
      mode,
      id: object.toString("hex", end + 1, end + 1 + ID_BYTES),
    });
    start = end + 1 + ID_BYTES;
  }
  return entries;
}

export function formatFolder(entries: Map<string, FolderEntry>): Buffer {
  const rows = [...entries].map(([name, { mode, id }]) => ({
    // Git sorts a folder as if its name ended in a slash.
    key: mode === FOLDER_MODE ? `${name}/` : name,
    bytes: Buffer.concat([Buffer.from(`${mode} ${name}\0`, "latin1"), Buffer.from(id, "hex")]),
  }));
  return Buffer.concat(rows.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ bytes }) => bytes));
}
