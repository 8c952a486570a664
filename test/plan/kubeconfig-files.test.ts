import { load } from "js-yaml";
import { expect, test } from "vitest";
import { fetchKubeconfig } from "../../src/plan/kubeconfig.ts";

/** The cluster's own kubeconfig, where the variable CONFIG has this value. */
async function fetchWith(value, files, source = { env: "CONFIG" }) {
  const read = async (path) => (path in files ? Buffer.from(files[path]) : undefined);
  let written;
  const host = { disk: { read, write: async (_, text) => (written = text) }, shell: { env: { CONFIG: value } } };
  const cluster = { file: "c.slipway.yaml", dir: "c", kubeconfig: source };
  const clusterRun = { root: "/repo", scratch: "/scratch", cluster, host, specEnv: () => ({}) };
  return { ...(await fetchKubeconfig(clusterRun, { env: { KUBECONFIG: value } })), written };
}

const users = (...all) => JSON.stringify({ users: all.map((user, index) => ({ name: `u${index}`, user })) });

test("relative paths start from the file's folder, in any style of YAML", async () => {
  const commands = ["./login", "bin/login", "aws", "/bin/login"].map((command) => ({ exec: { command } }));
  const { written } = await fetchWith("/a/config", { "/a/config": users({ tokenFile: "../t" }, ...commands) });
  expect(load(written).users.map(({ user }) => user.tokenFile ?? user.exec.command)).toEqual([
    "/t",
    "/a/login",
    "/a/bin/login",
    "aws",
    "/bin/login",
  ]);
});

test("in a list of files, the first that has a name or a setting wins, and missing or empty ones are skipped", async () => {
  const files = {
    "/empty": "# nothing\n",
    "/a/one":
      'current-context: ""\nusers: null\nclusters: [{ name: x, cluster: { certificate-authority: ca, insecure-skip-tls-verify: no } }]',
    "/repo/c/two":
      "current-context: two\nclusters: [{ name: x }, { name: '1' }]\nusers: [{ name: u, user: { client-key: k } }]",
  };
  expect(load((await fetchWith("/none:/empty::/a/one:two", files)).written)).toEqual({
    "current-context": "two",
    clusters: [
      { name: "x", cluster: { "certificate-authority": "/a/ca", "insecure-skip-tls-verify": false } },
      { name: "1" },
    ],
    users: [{ name: "u", user: { "client-key": "/repo/c/k" } }],
  });
  expect((await fetchWith("/none:/a/one", files, null)).ok).toBe(true);
  expect((await fetchWith("/none:/other", files)).diagnostics[0].summary).toContain("names no file");
});

test.each(["# mine\nusers: []\n", "not: [yaml"])(
  "a file that needs no change, or is invalid, is copied as it is",
  async (text) => {
    expect((await fetchWith("/arn:aws:eks", { "/arn:aws:eks": text })).written).toBe(text);
  },
);
