import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { tempDir } from "../support/temp.ts";

const OCI = "application/vnd.oci.image";
const digestOf = (bytes) => `sha256:${createHash("sha256").update(bytes).digest("hex")}`;

/** An image registry on loopback. Every repository has one image, of busybox, under every tag but `missing`. */
export async function startRegistry(busybox: string) {
  const { manifest, blobs } = await buildImage(busybox);
  const throttled = new Set<string>();
  const server = createServer(({ url }, response) => {
    const [, name, kind, reference] = /^\/v2\/(.+)\/(manifests|blobs)\/([^?]+)/.exec(url) ?? [];
    const body = kind === "blobs" ? blobs.get(reference) : kind && reference !== "missing" && manifest;
    if (throttled.has(name)) return response.writeHead(429).end();
    if (!body) return response.writeHead(404).end();
    const type = kind === "blobs" ? "application/octet-stream" : `${OCI}.manifest.v1+json`;
    const headers = { "content-type": type, "content-length": body.length, "docker-content-digest": digestOf(body) };
    return response.writeHead(200, headers).end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    image: (name = "app:1") => `127.0.0.1:${server.address().port}/${name}`,
    /** The repositories that answer 429. */
    throttled,
    stop: () => void (server.close(), server.closeAllConnections()),
  };
}

async function buildImage(busybox: string) {
  const dir = await tempDir();
  mkdirSync(join(dir, "bin"));
  copyFileSync(busybox, join(dir, "bin", "busybox"));
  for (const name of ["sh", "sleep", "test"]) symlinkSync("busybox", join(dir, "bin", name));
  const layer = execFileSync("tar", ["--create", "bin"], { cwd: dir, maxBuffer: Infinity });

  const json = (data) => Buffer.from(JSON.stringify(data));
  const config = json({
    os: "linux",
    architecture: process.arch === "x64" ? "amd64" : process.arch,
    // As it stands, it serves as a pod's pause container.
    config: { Env: ["PATH=/bin"], Cmd: ["sleep", "86400"] },
    rootfs: { type: "layers", diff_ids: [digestOf(layer)] },
  });
  const describe = (type, bytes) => ({ mediaType: `${OCI}.${type}`, digest: digestOf(bytes), size: bytes.length });
  const manifest = json({
    schemaVersion: 2,
    mediaType: `${OCI}.manifest.v1+json`,
    config: describe("config.v1+json", config),
    layers: [describe("layer.v1.tar", layer)],
  });
  return { manifest, blobs: new Map([config, layer].map((bytes) => [digestOf(bytes), bytes])) };
}
