// Git LFS, as git-lfs/git-lfs describes it in docs/api/batch.md.
import { createHash } from "node:crypto";
import { json, type Incoming, type Outgoing } from "./http.ts";
import type { State } from "./state.ts";

export const LFS_STORAGE = "/lfs-storage/";

export const lfsOid = (content: string) => createHash("sha256").update(content).digest("hex");

/** What git holds in place of `content`. */
export function lfsPointer(content: string): string {
  return `version https://git-lfs.github.com/spec/v1\noid sha256:${lfsOid(content)}\nsize ${Buffer.byteLength(content)}\n`;
}

/** An object that is missing is an error of its own, in a reply of 200. */
export function serveLfsBatch(state: State, { headers, body }: Incoming): Outgoing {
  if (headers.accept !== "application/vnd.git-lfs+json") return json(406, { message: "Not Acceptable" });
  const objects = JSON.parse(body.toString()).objects.map(({ oid, size }) => {
    const href = state.lfsObjects.get(oid)?.href;
    if (!href) return { oid, size, error: { code: 404, message: "Object does not exist on the server" } };
    return { oid, size, actions: { download: { href } } };
  });
  return json(200, { transfer: "basic", objects });
}

/** The link is the permission. The storage is another host, so a token of some other server must never arrive here. */
export function serveLfsObject(state: State, { url, headers }: Incoming, isOwnToken: boolean): Outgoing {
  if (headers.authorization && !isOwnToken) return json(400, { message: "A token was sent to the storage" });
  return { status: 200, headers: {}, body: state.lfsObjects.get(url.pathname.slice(LFS_STORAGE.length)).content };
}
