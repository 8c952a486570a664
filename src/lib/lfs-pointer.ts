/** What git holds in place of a file that is stored with Git LFS. */
export interface LfsPointer {
  /** The SHA-256 of the content, in hex. */
  oid: string;
  size: number;
}

const MAX_POINTER_BYTES = 1024;
const VERSION = /^version https:\/\/(?:git-lfs|hawser)\.github\.com\/spec\/v1\r?\n/;

export function parseLfsPointer(bytes: Uint8Array): LfsPointer | undefined {
  const text = bytes.length < MAX_POINTER_BYTES ? new TextDecoder().decode(bytes) : "";
  const [, oid, size] = /^oid sha256:([\da-f]{64})\r?\nsize (\d+)\s*$/m.exec(text) ?? [];
  return VERSION.test(text) && oid ? { oid, size: Number(size) } : undefined;
}

/** Whether a repository may use Git LFS at all. Most do not, and need no further look. */
export async function mentionsLfs(paths: Iterable<string>, read: (path: string) => Promise<Uint8Array>) {
  const attributes = [...paths].filter((path) => path === ".gitattributes" || path.endsWith("/.gitattributes"));
  const contents = await Promise.all(attributes.map((path) => read(path)));
  return contents.some((bytes) => new TextDecoder().decode(bytes).includes("filter=lfs"));
}
