// Git's smart HTTP, with GitHub's authentication and refusals.
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { answerGit } from "../git-service.ts";
import type { Endpoint, Incoming, Outgoing } from "./http.ts";
import { LFS_STORAGE, serveLfsBatch, serveLfsObject } from "./lfs.ts";
import { missingPermission } from "./permissions.ts";
import type { State, Token } from "./state.ts";

/** GitHub serves any commit by its ID, and of the filters those that its bitmaps can answer. */
const CONFIG = `[uploadpack]
  allowReachableSHA1InWant = true
  allowFilter = true
[uploadpackfilter]
  allow = false
[uploadpackfilter "blob:none"]
  allow = true
[uploadpackfilter "blob:limit"]
  allow = true
[uploadpackfilter "tree"]
  maxDepth = 0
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
    if (!mayRead || token?.grantedAt > state.now) return text(404, "Repository not found.");
    if (path === LFS_BATCH) return serveLfsBatch(state, request);
    if (other) return answerGit({ ...request, dir: other.dir });
    const pushing = [path, request.url.searchParams.get("service")].includes("git-receive-pack");
    if ((pushing && token.readOnly) || missingPermission(token.permissions, "git/", pushing))
      return text(403, `Permission to ${state.fullName}.git denied to ${token.login}.`);
    const reply = await answerGit({ ...request, dir: state.bare.dir, env: { REMOTE_USER: token.login } });
    if (pushing) this.notePushes();
    return reply;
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
