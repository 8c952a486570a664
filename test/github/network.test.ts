import { describe, expect, onTestFinished, test, vi } from "vitest";
import { downloadRelease } from "../../src/engines/terraform/download.ts";
import { openRemoteRepo } from "../../src/system/git/remote.ts";
import { findProxy } from "../../src/system/proxy.ts";
import { GIT_ENV } from "../support/git.ts";
import { behindProxy } from "../support/proxy.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { connect } from "./connect.ts";

/** `rest` and `git` each reach the stand-in from a machine with these variables, and `git` with this configuration. */
async function startNetwork(options = {}) {
  const { github, another, slept } = await connect();
  const network = await behindProxy(github.serverUrl, options);
  const clock = { random: () => 0, sleep: async (ms) => void slept.push(ms) };
  async function git(env, config = "", origin = network.origin) {
    const dir = await tempDir();
    await writeFiles(dir, { config });
    const machine = { ...GIT_ENV, GIT_CONFIG_GLOBAL: `${dir}/config`, ...env };
    const repo = openRemoteRepo({ url: `${origin}/acme/infra.git`, token: github.token, dir, env: machine, clock });
    expect(await repo.tip("main")).toBe(github.tip());
  }
  async function rest(env, origin = network.origin) {
    expect(await another({ apiUrl: `${origin}/api/v3`, env }).defaultBranch()).toBe("main");
  }
  return { ...network, github, slept, git, rest };
}

describe("REST and git go the same way", () => {
  test.each(["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"])("through %s", async (name) => {
    const { rest, git, address, ca, seen } = await startNetwork({ tls: /https/i.test(name) });
    const env = { [name]: address, SSL_CERT_FILE: ca, GIT_SSL_CAINFO: ca };
    await Promise.all([rest(env), git(env)]);
    expect(seen.direct).toBe(0);
  });

  test("past the proxy, to a host and port in no_proxy", async () => {
    const { rest, git, proxy, seen, github } = await startNetwork({ tls: false });
    const env = { http_proxy: proxy, NO_PROXY: `example.com, ${new URL(github.serverUrl).host}` };
    await Promise.all([rest(env, github.serverUrl), git(env, "", github.serverUrl)]);
    expect(seen.proxied).toBe(0);
  });
});

test("git takes the machine's proxy and CA, also those for one URL, and none of its other settings", async () => {
  const { git, proxy, ca, origin } = await startNetwork({ login: "runner:secret" });
  const others = `[url "/nowhere/"]\ninsteadOf = ${origin}\n[http]\nextraHeader = Authorization: Basic b2xk\n`;
  await git({}, `${others}[http]\nproxy = ${proxy}\nsslCAInfo = ${ca}\n`);
  await git({}, `[http "${origin}/acme"]\nproxy = ${proxy}\nsslCAInfo = ${ca}\n[http]\nsslCAInfo = /nowhere\n`);
});

test("an unknown CA, a proxy's refusal and a malformed proxy are named at once, without the password", async () => {
  const { rest, git, proxy, address, slept, github } = await startNetwork({ login: "runner:hunter2" });
  const wrong = { https_proxy: proxy.replace("runner", "other") };
  const elsewhere = github.serverUrl.replace("http", "https");
  const attempts = [
    [() => rest({ https_proxy: proxy }), /does not trust.*NODE_EXTRA_CA_CERTS/],
    [() => git({ https_proxy: proxy }), /certificate.*http\.sslCAInfo/],
    [() => rest(wrong), new RegExp(`The proxy ${address} refuses.*407.*user and password`)],
    [() => git(wrong), /407.*proxy's user and password/],
    [() => rest({ https_proxy: proxy }, elsewhere), /refuses.*403.*no_proxy/],
    [() => git({ https_proxy: proxy }, "", elsewhere), /403.*no_proxy/],
    [() => rest({ https_proxy: proxy.replace("http", "socks5") }), /https_proxy is not the URL of an HTTP proxy/],
  ];
  for (const [attempt, words] of attempts) {
    const { message } = await attempt().catch((error) => error);
    expect(message).toMatch(words);
    expect(message).not.toContain("hunter2");
  }
  expect(slept).toEqual([]);
});

test("a download asks the proxy too", async () => {
  const { address } = await startNetwork();
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ["no_proxy", "NO_PROXY"]) vi.stubEnv(name, "");
  vi.stubEnv("https_proxy", address);
  const release = { name: "tofu", sums: "SUMS", folder: "https://mirror.invalid/v1" };
  const { diagnostics } = await downloadRelease(release, new AbortController().signal);
  expect(diagnostics).toMatchObject([{ class: "permanent", summary: expect.stringContaining(`proxy ${address}`) }]);
});

test.each([
  ["https://api.github.com", "github.com", false],
  ["https://api.github.com", ".github.com", false],
  ["https://api.github.com", "a.example *.GitHub.com", false],
  ["https://api.github.com", "*", false],
  ["https://ghe.example:8443", "ghe.example:8443", false],
  ["https://10.1.2.3", "10.0.0.0/8", false],
  ["https://[fd00::1]", "fd00::1", false],
  ["https://notgithub.com", "github.com", true],
  ["https://ghe.example", "ghe.example:8443", true],
  ["https://ghe.example.", ",", true],
])("%s with no_proxy=%s is proxied: %s", (url, no_proxy, isProxied) => {
  const env = { https_proxy: "lower:1", HTTPS_PROXY: "upper:1", no_proxy };
  expect(findProxy(new URL(url), env)).toBe(isProxied ? "http://lower:1" : undefined);
});
