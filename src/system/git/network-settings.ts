// What Slipway's own git takes from the machine's configuration: how to reach a server, and nothing else.
import { isExempt, proxyVariable } from "../proxy.ts";
import { readGitConfig, type GitSetting } from "./config.ts";
import { createGit, userEnv, type GitEnv } from "./run.ts";

/** Each also in its form for one URL, `http.URL.KEY`. Not `extraHeader`, in which actions/checkout leaves a token. */
const NETWORK_KEYS = "^http\\.(.*\\.)?(proxy[a-z]*|ssl[a-z]+|pinnedpubkey|curloptresolve|version|postbuffer)$";

/** From the system's and the user's configuration. */
export async function readNetworkSettings(env: GitEnv): Promise<GitSetting[]> {
  // No repository is at that path, so none adds its own settings.
  return readGitConfig(createGit("/", { ...userEnv(env), GIT_DIR: "/dev/null" }), ["--get-regexp", NETWORK_KEYS]);
}

/** Whether the machine tells git to reach a server in another way than the API is reached. */
export async function hasOwnNetworkSettings(env: GitEnv): Promise<boolean> {
  if (Object.keys(env).some((name) => /^GIT_(?:SSL|PROXY)_/.test(name) && env[name] !== undefined)) return true;
  return (await readNetworkSettings(env)).some(([key]) => !/\.(?:version|postbuffer)$/.test(key));
}

/** In the environment, because a value may hold a password, and arguments are visible to every user. */
export function settingsEnv(settings: GitSetting[]): GitEnv {
  const variables = settings.flatMap(([key, value], index): [string, string][] => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return { GIT_CONFIG_COUNT: String(settings.length), ...Object.fromEntries(variables) };
}

/** Sends git the way that REST goes. By itself it ignores `HTTP_PROXY`, and ports and `*.` in `no_proxy`. */
export function proxyEnv(url: string, env: GitEnv): GitEnv {
  if (!/^https?:/.test(url) || !URL.canParse(url)) return {};
  const server = new URL(url);
  const noProxy = proxyVariable(env, "no_proxy");
  const exemption = noProxy !== "*" && isExempt(server, env) ? `${server.hostname.replace(/^\[|\]$/g, "")},` : "";
  return {
    http_proxy: proxyVariable(env, "http_proxy"),
    https_proxy: proxyVariable(env, "https_proxy"),
    no_proxy: noProxy && exemption + noProxy,
  };
}
