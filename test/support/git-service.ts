// The server's side of git's smart HTTP (gitprotocol-http), through the real `git upload-pack` and `git receive-pack`.
// `git http-backend` does the same, and starts two more processes for each request.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import type { IncomingHttpHeaders } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { GIT_ENV, readRefs } from "./git.ts";

export interface GitRequest {
  /** The bare repository. */
  dir: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
  /** For the hooks. */
  env?: Record<string, string>;
}

/** Capabilities and lists of refs, by all that they depend on. Most requests ask for one that has not changed. */
const listings = new Map<string, Buffer>();

export async function answerGit({ dir, url, headers, body, env }: GitRequest) {
  const advertise = url.pathname.endsWith("/info/refs");
  const service = advertise ? url.searchParams.get("service") : url.pathname.split("/").at(-1);
  if (service !== "git-upload-pack" && service !== "git-receive-pack") {
    return { status: 403, headers: { "content-type": "text/plain" }, body: Buffer.from("Unsupported service.") };
  }
  const protocol = String(headers["git-protocol"] ?? "");
  const version2 = service === "git-upload-pack" && protocol.includes("version=2");
  const input = headers["content-encoding"]?.includes("gzip") ? gunzipSync(body) : body;
  const args = [service.slice("git-".length), "--stateless-rpc", ...(advertise ? ["--advertise-refs"] : []), "."];
  const run = () => {
    const options = { cwd: dir, env: { ...GIT_ENV, ...env, GIT_PROTOCOL: protocol } };
    const child = spawn("git", args, { ...options, stdio: ["pipe", "pipe", "ignore"] });
    // Git may answer without reading all of the request.
    child.stdin.on("error", () => {}).end(input);
    return buffer(child.stdout);
  };

  const isListing = version2 && (advertise || input.toString("latin1", 4, 19) === "command=ls-refs");
  const key = () => [dir, input, readFileSync(join(dir, "config")), advertise || [...readRefs(dir)]].join("\n");
  const output = await (isListing ? remembered(key, run) : run());
  const greeting = advertise && !version2 ? `${packet(`# service=${service}\n`)}0000` : "";
  return {
    status: 200,
    headers: { "content-type": `application/x-${service}-${advertise ? "advertisement" : "result"}` },
    body: Buffer.concat([Buffer.from(greeting), output]),
  };
}

async function remembered(keyNow: () => string, run: () => Promise<Buffer>): Promise<Buffer> {
  const key = keyNow();
  const output = listings.get(key) ?? (await run());
  // A push may have moved a ref while git was listing them.
  if (key === keyNow()) listings.set(key, output);
  return output;
}

function packet(line: string): string {
  return (line.length + 4).toString(16).padStart(4, "0") + line;
}
