// Git's smart HTTP (gitprotocol-http), on connections that stay open. Git's own client begins each fetch and each push
// with a new connection, and with a request for what the server can do; before a push that lists every ref.
import { gzipSync } from "node:zlib";
import { memoizeAsyncFunction } from "../../lib/memoize.ts";
import { basicLogin, EXPIRED_TOKEN_FIX, httpTokenFault, withToken } from "../../model/github-token.ts";
import { Problem } from "../../model/problem.ts";
import { createWebClient, readReplyText, type WebClientOptions, type WebReply, type WebRequest } from "../http.ts";
import type { ConnectionOptions } from "./connection.ts";
import { hasOwnNetworkSettings } from "./network-settings.ts";
import { TransferFailure } from "./transfer-failure.ts";

type Service = "git-upload-pack" | "git-receive-pack";

/** Only git's own client can reach this server, or say why it cannot be reached. */
export class NeedsGitClient extends Error {}

/** Each call is one attempt. */
export interface SmartHttp {
  isDirect: () => Promise<boolean>;
  post<T>(service: Service, body: Buffer, read: (reply: WebReply["body"]) => Promise<T>): Promise<T>;
  /** Whether the server lists what it can do for a fetch, and this is not among it. */
  lacks(capability: RegExp): Promise<boolean>;
}

export type SmartHttpOptions = ConnectionOptions & Pick<WebClientOptions, "onSent">;

const GZIP_ABOVE_BYTES = 1024;

export function connectSmartHttp({ url, token, env, personal, onSent }: SmartHttpOptions): SmartHttp {
  const sendRequest = createWebClient(env, { onSent });
  const isOutOfReach = memoizeAsyncFunction(
    async () => personal || !/^https?:/.test(url) || (await hasOwnNetworkSettings(env)),
  );
  /** The first clear answer decides for good, because git's client cannot complete what was fetched in part. */
  const works = new Map<Service, boolean>();

  function leaveToGitIfUndecided(service: Service): void {
    if (!works.has(service)) works.set(service, false);
    if (!works.get(service)) throw new NeedsGitClient();
  }

  async function send(service: Service, path: string, init: WebRequest): Promise<WebReply> {
    const attempt = (secret?: string) => {
      const login = secret ? { authorization: basicLogin(secret) } : undefined;
      const headers = { ...init.headers, ...login, "git-protocol": "version=2", "user-agent": "git/slipway" };
      const address = `${url.replace(/\/$/, "")}/${path}`;
      return sendRequest(address, { ...init, headers, redirect: "manual" }).catch((error: unknown) => {
        // Git may know a proxy of another kind, or trust another authority.
        if (error instanceof Problem) leaveToGitIfUndecided(service);
        throw error;
      });
    };
    const response = await (token ? withToken(token, attempt, httpTokenFault) : attempt());
    if (!token || response.status !== 401) return response;
    throw new Problem({ what: `git failed at ${new URL(url).host}: bad credentials (401).`, fix: EXPIRED_TOKEN_FIX });
  }

  const readCapabilities = memoizeAsyncFunction(async () => {
    const response = await send("git-upload-pack", "info/refs?service=git-upload-pack", {});
    const text = await readReplyText(response);
    if (response.status !== 200 || !text.endsWith("0000")) throw new Error("The server lists no capabilities.");
    return text;
  });
  const lacks = (capability: RegExp) =>
    readCapabilities().then(
      (text) => !capability.test(text),
      () => false,
    );

  async function request(service: Service, content: Buffer): Promise<WebReply> {
    const zips = service === "git-upload-pack" && content.length > GZIP_ABOVE_BYTES;
    const accept = `application/x-${service}-result`;
    const headers = {
      accept,
      "content-type": `application/x-${service}-request`,
      ...(zips && { "content-encoding": "gzip" }),
    };
    const response = await send(service, service, {
      method: "POST",
      headers,
      body: zips ? gzipSync(content) : content,
    });
    const { status } = response;
    const type = response.headers.get("content-type") ?? "";
    if (status === 200 && type.startsWith(accept)) return response;
    const text = await readReplyText(response);
    const isExpected =
      status >= 500 || [408, 429].includes(status) || (status === 403 && service !== "git-upload-pack");
    if (!isExpected) leaveToGitIfUndecided(service);
    const words = type.startsWith("text/plain") ? text.slice(0, 1000) : "";
    throw new TransferFailure(`${words}\nThe requested URL returned error: ${status}`);
  }

  return {
    lacks,
    isDirect: async () => !(await isOutOfReach()) && works.get("git-upload-pack") !== false,
    async post(service, content, read) {
      if (works.get(service) === false) throw new NeedsGitClient();
      try {
        const response = await request(service, content);
        const result = await read(response.body).finally(() => response.discard());
        if (!works.has(service)) works.set(service, true);
        leaveToGitIfUndecided(service);
        return result;
      } catch (error) {
        if (error instanceof Problem || error instanceof NeedsGitClient) throw error;
        const failure = error instanceof TransferFailure ? error : new TransferFailure((error as Error).message);
        const mayBeOld = service === "git-upload-pack" && !works.get(service) && !failure.isNotFound;
        if (mayBeOld && (await lacks(/version 2/))) leaveToGitIfUndecided(service);
        throw failure;
      }
    },
  };
}
