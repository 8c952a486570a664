// A client of Git LFS's batch API, so that the machine needs no git-lfs, and no child process gets the token.
import { createHash, randomUUID } from "node:crypto";
import { createWriteStream, existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import pLimit from "p-limit";
import type { RequestInit, Response } from "undici";
import * as z from "zod";
import type { LfsPointer } from "../../lib/lfs-pointer.ts";
import { basicLogin, httpTokenFault, withToken } from "../../model/github-token.ts";
import { Outage } from "../../model/outage.ts";
import { findingsOf, Problem } from "../../model/problem.ts";
import { createFetch } from "../fetch.ts";
import { onServerOf } from "./submodule-url.ts";
import type { RemoteOptions } from "./transport.ts";

/** Gives the file that holds an object of the repository at `url`. */
export type DownloadLfs = (url: string, pointer: LfsPointer) => Promise<string>;

const ATTEMPTS = 4;
const MEDIA_TYPE = "application/vnd.git-lfs+json";

const batchSchema = z.object({
  objects: z.array(
    z.object({
      authenticated: z.boolean().nullish(),
      error: z.object({ message: z.string() }).nullish(),
      actions: z
        .object({ download: z.object({ href: z.url(), header: z.record(z.string(), z.string()).nullish() }) })
        .nullish(),
    }),
  ),
});

export function createLfsDownloader({ url: own, token, dir, env, clock }: RemoteOptions): DownloadLfs {
  const fetch = createFetch(env);
  const folder = join(dir, "lfs");
  const limit = pLimit(8);

  /** With `login`, the token goes along, but only to the repository's own server. */
  async function send(url: string, init: RequestInit & { headers: Record<string, string> }, login: boolean) {
    // A redirect to another origin drops this header.
    const withLogin = (secret: string) =>
      fetch(url, { ...init, headers: { ...init.headers, authorization: basicLogin(secret) } });
    const response = await (login && token && new URL(url).origin === new URL(own).origin
      ? withToken(token, withLogin, httpTokenFault)
      : fetch(url, init));
    if (response.ok) return response;
    const what = `${new URL(url).host} answers ${response.status}${await readMessage(response)}.`;
    if ([408, 429, 500, 502, 503, 504].includes(response.status)) throw new Error(what);
    throw new Problem({
      what,
      fix: "Check that the token may read the repository, and that its LFS quota is not used up.",
    });
  }

  async function download(url: string, { oid, size }: LfsPointer, file: string): Promise<void> {
    const endpoint = `${url.replace(/(?:\.git)?\/?$/, ".git")}/info/lfs/objects/batch`;
    const body = JSON.stringify({ operation: "download", transfers: ["basic"], objects: [{ oid, size }] });
    const headers = { accept: MEDIA_TYPE, "content-type": MEDIA_TYPE };
    const reply = await send(endpoint, { method: "POST", headers, body }, true);
    const [object] = batchSchema.parse(await reply.json()).objects;
    if (!object?.actions) {
      throw new Problem({
        what: `The server says: ${object?.error?.message ?? "It has no such object."}`,
        fix: "Upload it with `git lfs push --all origin`. Another store, named in .lfsconfig, is not asked.",
      });
    }
    const { href, header } = object.actions.download;
    const hasLogin = object.authenticated || Object.keys(header ?? {}).some((name) => /^authorization$/i.test(name));
    const content = await send(href, { headers: header ?? {} }, !hasLogin);

    const [draft, hash] = [join(folder, randomUUID()), createHash("sha256")];
    await mkdir(folder, { recursive: true });
    try {
      await pipeline(async function* () {
        for await (const chunk of (content.body ?? []) as AsyncIterable<Uint8Array>) {
          hash.update(chunk);
          yield chunk;
        }
      }, createWriteStream(draft));
      if (hash.digest("hex") !== oid) throw new Error("What was downloaded is not what the pointer names.");
      await rename(draft, file);
    } finally {
      await rm(draft, { force: true });
    }
  }

  return (source, pointer) =>
    limit(async () => {
      const [url, file] = [onServerOf(own, source) ?? source, join(folder, pointer.oid)];
      if (!/^https?:/.test(url)) {
        throw new Problem({ what: "Its repository has no HTTP address.", fix: "Give the submodule an https URL." });
      }
      for (let attempt = 1; !existsSync(file); attempt++) {
        await download(url, pointer, file).catch(async (error: unknown) => {
          if (error instanceof Problem) throw error;
          if (attempt < ATTEMPTS) return clock.sleep(250 * 2 ** attempt);
          throw new Outage({ what: findingsOf(error)[0]?.what ?? "", fix: "Retry when the server is available." });
        });
      }
      return file;
    });
}

async function readMessage(response: Response): Promise<string> {
  const body = z.object({ message: z.string() }).safeParse(await response.json().catch(() => undefined));
  return body.success ? `: ${body.data.message.replace(/\.$/, "")}` : "";
}
