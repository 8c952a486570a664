// Runs the git commands that reach a server: with the token, through the machine's proxy, and trusting its CAs.
import { memoizeAsyncFunction } from "../../lib/memoize.ts";
import {
  basicLogin,
  EXPIRED_TOKEN_FIX,
  withToken,
  type GitHubToken,
  type TokenFault,
} from "../../model/github-token.ts";
import { Problem } from "../../model/problem.ts";
import type { GitSetting } from "./config.ts";
import { proxyEnv, readNetworkSettings, settingsEnv } from "./network-settings.ts";
import { createGit, isolatedEnv, userEnv, INTERNAL_REPO_SETTINGS, type GitEnv, type GitExit } from "./run.ts";
import type { GitStore } from "./store.ts";

export interface ConnectionOptions {
  url: string;
  token?: GitHubToken;
  env: GitEnv;
  /** Use the user's own git configuration and credentials. */
  personal?: boolean;
}

const STALL_SETTINGS = ["http.lowSpeedLimit=1", "http.lowSpeedTime=120"];

/** A 401, after which git would ask for a user's name. */
const TOKEN_REFUSED = /(?:error:|HTTP) 401\b|authentication failed|could not read username/i;
const TOKEN_DENIED = /(?:error:|HTTP) 40[34]\b|repository .*not found/i;

/** Failures on the way to the server that no retry fixes, in the words of old and new versions of curl. */
const NETWORK_FIXES: [symptom: RegExp, fix: string][] = [
  [
    /(?:code|response|error:) 407\b.*/,
    "Put the proxy's user and password into https_proxy or git's http.proxy, as in http://USER:PASSWORD@proxy.example.com:3128.",
  ],
  [
    /code 40[35] from proxy.*|CONNECT tunnel failed, response 40[35]\b/,
    "Have the proxy allow that host, or add the host to no_proxy.",
  ],
  [
    /(?:SSL certificate|server certificate verification|server verification failed|(?:error setting|Problem with the SSL CA) cert).*/i,
    "Add its authority to the machine's certificates, or set git's http.sslCAInfo to that authority's PEM file.",
  ],
];

/** Gives a function that runs one command. It throws when the token or the network is at fault, and not otherwise. */
export function connectGit(store: GitStore, options: ConnectionOptions): (args: string[]) => Promise<GitExit> {
  const { url, token, personal } = options;
  const env = personal ? userEnv(options.env) : { ...isolatedEnv(options.env), ...proxyEnv(url, options.env) };
  const git = createGit(store.dir, { ...env, GIT_DIR: store.dir }, [...INTERNAL_REPO_SETTINGS, ...STALL_SETTINGS]);
  const machineSettings = memoizeAsyncFunction(() => readNetworkSettings(options.env));

  async function attempt(args: string[], secret?: string): Promise<GitExit> {
    if (personal || !/^https?:/.test(url)) return git.attempt(args);
    const settings = [...(await machineSettings()), ...(secret ? loginSettings(secret) : [])];
    return git.attempt(args, { env: settingsEnv(settings) });
  }

  return async (args) => {
    const exit = await (token ? withToken(token, (secret) => attempt(args, secret), tokenFault) : attempt(args));
    const failure = `git ${args[0]} failed${URL.canParse(url) ? ` at ${new URL(url).host}` : ""}`;
    if (token && tokenFault(exit) === "refused")
      throw new Problem({ what: `${failure}: bad credentials (401).`, fix: EXPIRED_TOKEN_FIX });
    for (const [symptom, fix] of exit.code === 0 ? [] : NETWORK_FIXES) {
      const [words] = symptom.exec(exit.stderr) ?? [];
      if (words) throw new Problem({ what: `${failure}: ${words}`, fix });
    }
    return exit;
  };
}

function tokenFault({ code, stderr }: GitExit): TokenFault {
  if (code === 0) return undefined;
  if (TOKEN_REFUSED.test(stderr)) return "refused";
  return TOKEN_DENIED.test(stderr) ? "denied" : undefined;
}

/** Git would send the header on to wherever it is redirected, so it follows no redirect. */
function loginSettings(token: string): GitSetting[] {
  return [
    ["http.extraHeader", `Authorization: ${basicLogin(token)}`],
    ["http.followRedirects", "false"],
  ];
}
