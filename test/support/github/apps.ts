// GitHub Apps: JWTs, the installation, and tokens that end.
import { createPublicKey, generateKeyPairSync, verify } from "node:crypto";
import { type Call, Refusal, type Reply } from "./routes.ts";
import * as shape from "./shapes.ts";
import type { State } from "./state.ts";

export type Permissions = Record<string, "read" | "write">;

export interface App {
  id: number;
  clientId: string;
  /** It acts as `slug[bot]`. */
  slug: string;
  privateKey: string;
  permissions: Permissions;
  installed: boolean;
  suspended: boolean;
  /** By the server's time. GitHub's last one hour (actions/create-github-app-token, README). */
  tokenSeconds: number;
  /**
   * How long a new token's permissions take to replicate. Meanwhile REST answers 403 (octokit/auth-app.js#589), and git
   * "Repository not found" (aws-amplify/amplify-hosting#4080).
   */
  lagSeconds: number;
  /** Every token that it was given. */
  tokens: string[];
}

const INSTALLATION_ID = 4242;
const apps = new WeakMap<State, App>();
let sharedKey: string | undefined;

/** GitHub hands out PKCS#1 (github/docs, managing-private-keys-for-github-apps.md). */
export const newAppKey = () =>
  generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs1", format: "pem" }) as string;

/** Registers an App, with all that Slipway's docs ask for. Changes to the result take effect at once. */
export function createApp({ state }: { state: State }, options: Partial<App> = {}) {
  const app = {
    id: 123456,
    clientId: "Iv23liSlipway0000001",
    slug: "acme-slipway",
    privateKey: (sharedKey ??= newAppKey()),
    permissions: {
      ...{ contents: "write", issues: "write", pull_requests: "write", statuses: "write" },
      ...{ actions: "read", members: "read", metadata: "read" },
    } as Permissions,
    installed: true,
    suspended: false,
    tokenSeconds: 3600,
    lagSeconds: 0,
    tokens: [],
    ...options,
  };
  apps.set(state, app);
  const inputs = { "app-id": String(app.id), "app-private-key": app.privateKey };
  return Object.assign(app, { inputs, login: `${app.slug}[bot]` });
}

/** A token that has ended is as unknown as one that never was. */
export function dropEndedTokens({ tokens, now }: State): void {
  for (const [secret, { expiresAt }] of tokens) if (expiresAt <= now) tokens.delete(secret);
}

/**
 * The rules are in github/docs, generating-a-json-web-token-jwt-for-a-github-app.md. The words are those of
 * octokit/auth-app.js src/hook.ts, and of actions/create-github-app-token#76 and #153.
 */
function appOfJwt(state: State, authorization = ""): App {
  const undecodable = new Refusal(401, "A JSON web token could not be decoded");
  const [, header, payload, signature] = /^bearer ([\w-]+)\.([\w-]+)\.([\w-]+)$/i.exec(authorization) ?? [];
  if (!signature) throw undecodable;
  const [{ alg }, { iss, iat, exp }] = [header, payload].map((part) => JSON.parse(`${Buffer.from(part, "base64url")}`));
  const app = apps.get(state);
  if (!app || ![app.id, app.clientId].includes(iss)) throw new Refusal(404, "Integration not found");
  const [signed, key] = [Buffer.from(`${header}.${payload}`), createPublicKey(app.privateKey)];
  if (alg !== "RS256" || !verify("sha256", signed, key, Buffer.from(signature, "base64url"))) throw undecodable;
  if (!(iat <= state.now)) {
    throw new Refusal(
      401,
      "'Issued at' claim ('iat') must be an Integer representing the time that the assertion was issued",
    );
  }
  if (exp > state.now + 600) throw new Refusal(401, "'Expiration time' claim ('exp') is too far in the future");
  if (!(exp > state.now)) {
    throw new Refusal(
      401,
      "'Expiration time' claim ('exp') must be a numeric value representing the future time at which the assertion expires",
    );
  }
  if (!app.installed) throw new Refusal(404, "Not Found");
  return app;
}

/** The operations that take an App's JWT in place of a token. */
export const appRoutes: Record<string, (call: Omit<Call, "login">, authorization?: string) => Reply> = {
  "apps/get-repo-installation"({ state }, authorization) {
    const app = appOfJwt(state, authorization);
    const [account, at] = [shape.user(state, state.settings.owner), shape.time(state.createdAt)];
    return [
      200,
      {
        ...{ id: INSTALLATION_ID, app_id: app.id, app_slug: app.slug, permissions: app.permissions, events: [] },
        ...{ account: null, target_id: account.id, target_type: "Organization", repository_selection: "selected" },
        ...{ access_tokens_url: state.url, html_url: state.url, repositories_url: state.url, single_file_name: null },
        ...{ created_at: at, updated_at: at, suspended_by: null, suspended_at: app.suspended ? at : null },
      },
    ];
  },

  "apps/create-installation-access-token"({ state, params, body }, authorization) {
    const app = appOfJwt(state, authorization);
    if (params.installation_id !== INSTALLATION_ID) throw new Refusal(404, "Not Found");
    if (app.suspended) throw new Refusal(403, "This installation has been suspended");
    const permissions = { ...app.permissions };
    const expiresAt = state.now + app.tokenSeconds;
    const { login } = state.user(`${app.slug}[bot]`);
    const grantedAt = state.now + app.lagSeconds;
    const token = state.issueToken({ login, readOnly: false, permissions, expiresAt, grantedAt });
    app.tokens.push(token);
    const selection = body?.repositories ? "selected" : "all";
    return [201, { token, expires_at: shape.time(expiresAt), permissions, repository_selection: selection }];
  },
};
