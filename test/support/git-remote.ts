import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { systemClock } from "../../src/system/clock.ts";
import { answerGit } from "./git-service.ts";
import { commitFiles, git, GIT_ENV, localRepo } from "./git.ts";
import { tempDir, writeFiles, type Files } from "./temp.ts";

/** The real time, with waits a hundredth as long. */
export const hastyClock = { ...systemClock, sleep: (ms: number) => systemClock.sleep(ms / 100) };

/** A bare repository, and a user's clone that pushes to its `main`. */
export async function bareRemote(files: Files = { "README.md": "hello\n" }) {
  const clone = await localRepo(files);
  const bare = join(await tempDir(), "remote.git");
  git(clone, ["init", "-q", "--bare", bare]);
  const publish = () => {
    git(clone, ["push", "-q", "--force", bare, "HEAD:refs/heads/main"]);
    return git(clone, ["rev-parse", "HEAD"]);
  };
  return {
    bare,
    clone,
    first: publish(),
    publish,
    async push(changes: Files) {
      if (git(bare, ["rev-parse", "main"]) !== git(clone, ["rev-parse", "HEAD"])) {
        git(clone, ["pull", "-q", "--ff-only", bare, "main"]);
      }
      await commitFiles(clone, changes);
      return publish();
    },
    /** Refuses pushes to the branches that match a shell pattern, in GitHub's words. */
    protect: (pattern: string) =>
      writeFiles(bare, {
        "hooks/update": `#!/bin/sh\ncase $1 in refs/heads/${pattern}) echo "error: GH006: Protected branch update failed" >&2; exit 1;; esac\n`,
      }),
    options: async () => ({ url: bare, dir: await tempDir(), env: GIT_ENV, clock: hastyClock }),
  };
}

/** An HTTP status to answer with, "lose": do the work, call `meanwhile`, and drop the reply, or "cut": end it early. */
type Fault = number | "lose" | "cut" | undefined;

/** Serves a bare repository on loopback, to holders of `token`, until the test ends. */
export async function serveGit(bare: string, token: string) {
  const control = {
    url: "",
    requests: [] as string[],
    fault: (() => undefined) as (request: string) => Fault,
    meanwhile: async () => {},
    /** Of the replies. */
    bytes: 0,
    speaksVersion2: true,
  };
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    const line = `${request.method} ${request.url}`;
    control.requests.push(line);
    const allowed = request.headers.authorization === `Basic ${btoa(`x-access-token:${token}`)}`;
    const fault = allowed ? control.fault(line) : 401;
    if (typeof fault === "number") return response.writeHead(fault).end();
    const url = new URL(request.url!, control.url);
    const headers = control.speaksVersion2 ? request.headers : { ...request.headers, "git-protocol": "" };
    const reply = await answerGit({ dir: bare, url, headers, body });
    control.bytes += reply.body.length;
    if (fault === "cut") return response.writeHead(200, reply.headers).end(reply.body.subarray(0, -4));
    if (fault === "lose") {
      await control.meanwhile();
      return request.socket.destroy();
    }
    response.writeHead(reply.status, reply.headers).end(reply.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  control.url = `http://127.0.0.1:${(server.address() as { port: number }).port}`;
  return control;
}

/** Gives `fault` to the first `times` requests that match. */
export function faultOn(pattern: RegExp, fault: Fault, times = 1) {
  return (request: string) => (pattern.test(request) && times-- > 0 ? fault : undefined);
}
