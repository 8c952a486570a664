// Git's smart HTTP, through the real `git http-backend`.
import { spawn } from "node:child_process";
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { GIT_ENV } from "../git.ts";
import type { Endpoint, Incoming, Outgoing } from "./http.ts";
import { LFS_STORAGE, serveLfsBatch, serveLfsObject } from "./lfs.ts";
import type { State, Token } from "./state.ts";

const CONFIG = `[uploadpack]
  allowReachableSHA1InWant = true
  allowFilter = true
[receive]
  hideRefs = refs/pull
  autogc = false
`;

const POST_RECEIVE = `#!/bin/sh
while read -r before after ref; do echo "$before $after $ref $REMOTE_USER" >> pushes; done
`;

const LFS_BATCH = "info/lfs/objects/batch";
const PATH = new RegExp(`^/([^/]+/[^/]+?)(?:\\.git)?/(info/refs|git-\\w+-pack|${LFS_BATCH})$`);
const OPERATIONS = { "git-upload-pack": "git/fetch", "git-receive-pack": "git/push", [LFS_BATCH]: "lfs/batch" };

export class Transport {
  private pushesNoted = 0;

  constructor(private readonly state: State) {
    const { dir } = state.bare;
    appendFileSync(join(dir, "config"), CONFIG);
    mkdirSync(join(dir, "hooks"), { recursive: true });
    writeFileSync(join(dir, "hooks", "post-receive"), POST_RECEIVE, { mode: 0o755 });
    writeFileSync(join(dir, "pushes"), "");
  }

  endpoint(request: Incoming): Endpoint {
    if (request.url.pathname.startsWith(LFS_STORAGE)) {
      const serve = () => serveLfsObject(this.state, request, this.tokenOf(request) !== undefined);
      return { operation: "lfs/download", serve };
    }
    const [, name, path] = PATH.exec(request.url.pathname) ?? [];
    return { operation: OPERATIONS[path] ?? "git/refs", serve: () => this.serve(request, name, path) };
  }

  private tokenOf(request: Incoming): Token | undefined {
    return credentials(request)
      .map((secret) => this.state.tokens.get(secret))
      .find(Boolean);
  }

  private async serve(request: Incoming, name: string | undefined, path: string): Promise<Outgoing> {
    const { state } = this;
    const token = this.tokenOf(request);
    const other = state.otherRepositories.get(name);
    const isPublic = other && !other.isPrivate;
    if (!token && !isPublic)
      return text(401, "Invalid username or token.", { "www-authenticate": 'Basic realm="GitHub"' });
    // A job's token is limited to the repository of its workflow (actions/checkout, README, "Checkout multiple repos (private)").
    const mayRead = other
      ? isPublic || !token.login.endsWith("[bot]")
      : name?.toLowerCase() === state.fullName.toLowerCase();
    if (!mayRead) return text(404, "Repository not found.");
    if (path === LFS_BATCH) return serveLfsBatch(state, request);
    if (other) return this.backend(request, path, "", other.dir);
    const pushing = [path, request.url.searchParams.get("service")].includes("git-receive-pack");
    if (pushing && token.readOnly) return text(403, `Permission to ${state.fullName}.git denied to ${token.login}.`);
    const reply = await this.backend(request, path, token.login);
    if (pushing) this.notePushes();
    return reply;
  }

  private async backend(
    { method, url, headers, body }: Incoming,
    path: string,
    login: string,
    dir = this.state.bare.dir,
  ): Promise<Outgoing> {
    const child = spawn("git", ["http-backend"], {
      stdio: ["pipe", "pipe", "ignore"],
      env: {
        ...GIT_ENV,
        GIT_HTTP_EXPORT_ALL: "1",
        GIT_PROJECT_ROOT: dir,
        PATH_INFO: `/${path}`,
        QUERY_STRING: url.search.slice(1),
        REQUEST_METHOD: method,
        REMOTE_USER: login,
        CONTENT_LENGTH: String(body.length),
        CONTENT_TYPE: headers["content-type"],
        HTTP_CONTENT_ENCODING: headers["content-encoding"],
        HTTP_GIT_PROTOCOL: headers["git-protocol"],
      },
    });
    // The backend may answer without reading all of the request.
    child.stdin.on("error", () => {}).end(body);
    const output = await buffer(child.stdout);
    const end = output.indexOf("\r\n\r\n");
    const lines = output.subarray(0, end).toString().split("\r\n");
    const { Status = "200", ...rest } = Object.fromEntries(lines.map((line) => line.split(": ")));
    return { status: parseInt(Status), headers: rest, body: output.subarray(end + 4) };
  }

  private notePushes(): void {
    const lines = readFileSync(join(this.state.bare.dir, "pushes"), "utf8").split("\n").slice(this.pushesNoted, -1);
    this.pushesNoted += lines.length;
    for (const [before, after, ref, by] of lines.map((line) => line.split(" "))) {
      this.state.notePush({ before, after, ref, by });
    }
  }
}

/** Git takes Basic authentication alone, with the token as the password or as the name. */
function credentials({ headers }: Incoming): string[] {
  const encoded = /^basic (.+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
  return Buffer.from(encoded, "base64").toString().split(":");
}

function text(status: number, body: string, headers?: Record<string, string>): Outgoing {
  return { status, body, headers: { "content-type": "text/plain", ...headers } };
}
