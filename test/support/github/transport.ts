// Git's smart HTTP, with GitHub's authentication and refusals.
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { answerGit } from "../git-service.ts";
import type { Endpoint, Incoming, Outgoing } from "./http.ts";
import type { State } from "./state.ts";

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

/** Only this hook can choose the reason that the pusher sees, and so use GitHub's. It speaks in packet lines. */
const PROC_RECEIVE = `#!/bin/sh
packet() { size=$(dd bs=1 count=4 2>/dev/null); [ "$size" != 0000 ] && dd bs=1 count=$((0x$size - 4)) 2>/dev/null; }
say() { printf '%04x%s' $((\${#1} + 4)) "$1"; }
while packet >/dev/null; do :; done
say version=1; printf 0000
while command=$(packet); do refs="$refs \${command##* }"; done
for ref in $refs; do
  if [ "$(git config "protection.$ref.by")" = ruleset ]; then
    echo "error: GH013: Repository rule violations found for $ref." >&2
    say "ng $ref push declined due to repository rule violations"
  else
    echo "error: GH006: Protected branch update failed for $ref." >&2
    say "ng $ref protected branch hook declined"
  fi
  printf '\\n- Changes must be made through a pull request.\\n' >&2
done
printf 0000
`;

export class Transport {
  private pushesNoted = 0;

  constructor(private readonly state: State) {
    const { dir } = state.bare;
    appendFileSync(join(dir, "config"), CONFIG);
    mkdirSync(join(dir, "hooks"), { recursive: true });
    writeFileSync(join(dir, "hooks", "post-receive"), POST_RECEIVE, { mode: 0o755 });
    writeFileSync(join(dir, "hooks", "proc-receive"), PROC_RECEIVE, { mode: 0o755 });
    writeFileSync(join(dir, "pushes"), "");
  }

  endpoint(request: Incoming): Endpoint {
    const [, name, path] = /^\/([^/]+\/[^/]+?)(?:\.git)?\/(info\/refs|git-\w+-pack)$/.exec(request.url.pathname) ?? [];
    const operation = { "git-upload-pack": "git/fetch", "git-receive-pack": "git/push" }[path] ?? "git/refs";
    return { operation, serve: () => this.serve(request, name, path) };
  }

  private async serve(request: Incoming, name: string | undefined, path: string): Promise<Outgoing> {
    const { state } = this;
    const token = credentials(request)
      .map((secret) => state.tokens.get(secret))
      .find(Boolean);
    if (!token) return text(401, "Invalid username or token.", { "www-authenticate": 'Basic realm="GitHub"' });
    if (name?.toLowerCase() !== state.fullName.toLowerCase()) return text(404, "Repository not found.");
    const pushing = [path, request.url.searchParams.get("service")].includes("git-receive-pack");
    if (pushing && token.readOnly) return text(403, `Permission to ${state.fullName}.git denied to ${token.login}.`);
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
