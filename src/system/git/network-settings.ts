// What Slipway's own git takes from the machine's configuration: how to reach a server, and nothing else.
import { isExempt, proxyVariable } from "../proxy.ts";
import { createGit, userEnv, type GitEnv } from "./run.ts";

export type GitSetting = [key: string, value: string];

/** Each also in its form for one URL, `http.URL.KEY`. Not `extraHeader`, in which actions/checkout leaves a token. */
const NETWORK_KEYS = "^http\\.(.*\\.)?(proxy[a-z]*|ssl[a-z]+|pinnedpubkey|curloptresolve|version|postbuffer)$";

/** From the system's and the user's configuration. `gitDir` is a repository of Slipway's own, which sets none of them. */
export async function readNetworkSettings(gitDir: string, env: GitEnv): Promise<GitSetting[]> {
  const git = createGit(gitDir, { ...userEnv(env), GIT_DIR: gitDir });
  const { stdout } = await git.attempt(["config", "--null", "--get-regexp", NETWORK_KEYS]);
  const entries = stdout.toString().split("\0").filter(Boolean);
  return entries.map((entry) => {
    const [key = "", ...value] = entry.split("\n");
    return [key, value.length > 0 ? value.join("\n") : "true"];
  });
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
