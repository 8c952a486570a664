import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { withKubeClient } from "../../src/kube/client.ts";
import { fetchClusterUid } from "../../src/kube/identity.ts";
import { systemProbe } from "../../src/kube/probe.ts";
import { proxyFor } from "../../src/kube/transport.ts";
import { createSecrets } from "../../src/system/secrets.ts";
import { systemShell } from "../../src/system/shell.ts";
import { freePorts, kubeconfigText, startKube } from "../support/kube.ts";
import { tempDir, writeFiles } from "../support/temp.ts";

let kube, identity;
beforeAll(async () => {
  kube = await startKube();
  identity = (await kube.get("/api/v1/namespaces/kube-system")).metadata.uid;
});
afterAll(() => kube?.stop());

const attemptWith = (env) => ({ timeoutMs: 60_000, signal: new AbortController().signal, env });
const configFor = (user, cluster?) => kubeconfigText(kube.server, kube.tls.cert, user, cluster);

/** Asks for the identity through this kubeconfig, on a machine whose own kubeconfig would work. */
async function connectWith(config, files = {}, variables = () => ({ REGION: "north" })) {
  const dir = await tempDir();
  await writeFiles(dir, { config, ".kube/config": configFor({ token: kube.token }), ...files });
  const env = { PATH: process.env.PATH, HOME: dir, KUBECONFIG: kube.kubeconfig, "INPUT_HASH-KEY": "k", GH: "gh-token" };
  const access = { shell: systemShell({ env, dir, withheld: ["gh-token"] }), secrets: createSecrets() };
  const outcome = await withKubeClient(
    attemptWith({ KUBECONFIG: join(dir, "config"), ...variables(dir) }),
    access,
    fetchClusterUid,
  );
  return { ...outcome, dir, secrets: access.secrets };
}

async function listen(server) {
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

test("a client certificate and a token file log in, and become secrets", async () => {
  const user = { "client-certificate": "me.crt", "client-key-data": btoa(kube.tls.key) };
  const byKey = await connectWith(configFor(user), { "me.crt": kube.tls.cert });
  expect([byKey.value, byKey.secrets.foundIn(kube.tls.key)]).toEqual([identity, true]);
  const byFile = await connectWith(configFor({ tokenFile: "token" }), { token: `${kube.token}\n` });
  expect([byFile.value, byFile.secrets.foundIn(kube.token)]).toEqual([identity, true]);
});

test("a credential plugin gets the stage's variables and none of the action's, and runs again when its token is refused", async () => {
  const answer = (token) => `echo '${JSON.stringify({ status: { token } })}'`;
  const login = `#!/bin/sh\nif [ -e seen ]; then ${answer(kube.token)}; else ${answer("stale")}; fi\nenv > seen\n`;
  const exec = {
    apiVersion: "client.authentication.k8s.io/v1",
    command: "./login",
    env: [{ name: "OWN", value: "1" }],
  };
  const { value, dir, secrets } = await connectWith(configFor({ exec }), { login });
  expect([value, secrets.foundIn(kube.token)]).toEqual([identity, true]);
  const seen = readFileSync(join(dir, "seen"), "utf8");
  for (const line of ["REGION=north", "OWN=1", '"interactive":false']) expect(seen).toContain(line);
  expect(seen).not.toMatch(/INPUT_|gh-token/);
});

test("a credential plugin that asks is told all about the cluster", async () => {
  const login = `#!/bin/sh\nprintf %s "$KUBERNETES_EXEC_INFO" > seen\necho '${JSON.stringify({ status: { token: kube.token } })}'\n`;
  const settings = { "tls-server-name": "127.0.0.1", "insecure-skip-tls-verify": true, "disable-compression": true };
  const [closed] = await freePorts(1);
  const told = { ...settings, "proxy-url": `http://127.0.0.1:${closed}` };
  const cluster = { ...told, "certificate-authority-data": undefined, "certificate-authority": "ca.crt" };
  const config = configFor({ exec: { command: "./login", provideClusterInfo: true } }, cluster);
  const { dir } = await connectWith(config, { login, "ca.crt": kube.tls.cert });
  expect(JSON.parse(readFileSync(join(dir, "seen"), "utf8")).spec.cluster).toEqual({
    ...told,
    server: kube.server,
    "certificate-authority-data": btoa(kube.tls.cert),
  });
});

test("with no authority in the kubeconfig, those of the machine are trusted", async () => {
  const config = configFor({ token: kube.token }, { "certificate-authority-data": undefined });
  const files = { "certs/ca.crt": kube.tls.cert };
  const byFile = await connectWith(config, files, (dir) => ({ SSL_CERT_FILE: `${dir}/certs/ca.crt` }));
  const byFolder = await connectWith(config, files, (dir) => ({ SSL_CERT_DIR: `${dir}/none:${dir}/certs` }));
  expect([byFile.value, byFolder.value]).toEqual([identity, identity]);
});

test("an intermediate authority is enough, and impersonation has its extra fields", async () => {
  const cwd = await tempDir();
  const issue = (name, by?) => {
    const own = `-keyout ${name}.key -out ${name}.crt -subj /CN=${name} -addext subjectAltName=IP:127.0.0.1`;
    const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes ${own}`;
    execFileSync("openssl", (by ? `${args} -CA ${by}.crt -CAkey ${by}.key` : args).split(" "), { cwd, stdio: "pipe" });
    const [cert, key] = ["crt", "key"].map((ending) => readFileSync(`${cwd}/${name}.${ending}`, "utf8"));
    return { cert, key };
  };
  const [, middle, leaf] = [issue("root"), issue("middle", "root"), issue("leaf", "middle")];
  const server = createTlsServer(leaf, ({ headers }, answer) =>
    answer.end(JSON.stringify({ metadata: { uid: headers["impersonate-extra-acme.com%2fteam"] } })),
  );
  const url = (await listen(server)).replace("http", "https");
  const user = { token: "any", as: "me", "as-user-extra": { "acme.com/team": ["sre"] } };
  expect(await connectWith(kubeconfigText(url, middle.cert, user))).toMatchObject({ value: "sre" });
});

test("what is wrong with a kubeconfig is named, and the machine's own is never used", async () => {
  const [closed] = await freePorts(1);
  const token = { token: kube.token };
  const cases = [
    ["", /has no kubeconfig/, "permanent"],
    [btoa(configFor(token)), /not a YAML mapping/, "permanent"],
    [
      configFor(token).replace('"current-context":"test"', '"current-context":"x"'),
      /no context named "x"/,
      "permanent",
    ],
    [configFor({ token: "wrong" }), /Unauthorized/, "transient"],
    [configFor({ ...token, as: "nobody" }), /User "nobody" cannot get/, "permanent"],
    [configFor({ exec: { command: "false" } }), /credential plugin, false, failed/, undefined],
    [configFor({ exec: { command: "no-such-plugin" } }), /no-such-plugin was not found/, "permanent"],
    [configFor(token, { "certificate-authority-data": undefined }), /self.signed certificate/, "permanent"],
    [
      configFor(token, { server: `https://127.0.0.1:${closed}` }),
      /Cannot reach the cluster.*ECONNREFUSED/,
      "transient",
    ],
  ];
  for (const [config, summary, errorClass] of cases) {
    const [diagnostic] = (await connectWith(config)).diagnostics;
    expect([diagnostic.summary, diagnostic.class]).toEqual([expect.stringMatching(summary), errorClass]);
  }
});

test("a kubeconfig's proxy is used", async () => {
  const asked = [];
  const proxy = createServer().on("connect", ({ url }, socket) => {
    asked.push(url);
    const onward = connect(Number(new URL(kube.server).port), "127.0.0.1", () =>
      socket.write("HTTP/1.1 200 OK\r\n\r\n"),
    );
    for (const [from, to] of [
      [socket, onward],
      [onward, socket],
    ])
      from.on("error", () => to.destroy()).pipe(to);
  });
  const { value } = await connectWith(configFor({ token: kube.token }, { "proxy-url": await listen(proxy) }));
  expect([value, asked]).toEqual([identity, [new URL(kube.server).host]]);
});

test.each([
  ["https://api.example.com", "", "http://proxy:1"],
  ["https://api.example.com", "other, .example.com", undefined],
  ["https://notexample.com", "example.com", "http://proxy:1"],
  ["https://10.1.2.3:6443", "10.0.0.0/8", undefined],
  ["https://127.0.0.1", "", undefined],
])("the proxy for %s with NO_PROXY=%s is %s", (url, NO_PROXY, proxy) => {
  expect(proxyFor(new URL(url), { HTTPS_PROXY: "proxy:1", NO_PROXY })).toBe(proxy);
});

test("the probe sees the cluster, its nodes and a URL", async () => {
  const probe = systemProbe(systemShell({ env: {}, dir: await tempDir() }));
  const attempt = attemptWith({ KUBECONFIG: kube.readOnlyKubeconfig });
  await kube.kubelet.node("a");
  await kube.kubelet.node("b", { ready: false, version: "v1.33.0" });
  expect((await probe.cluster(attempt)).value).toEqual({ identity, version: expect.stringMatching(/^v1\.34/) });
  expect((await probe.nodes(attempt)).value).toEqual([
    { name: "a", ready: true, version: "v1.34.3" },
    { name: "b", ready: false, version: "v1.33.0", reason: expect.stringContaining("container runtime is down") },
  ]);

  const statuses = { "/moved": 302, "/up": 204 };
  const url = await listen(
    createServer((ask, answer) => answer.writeHead(statuses[ask.url] ?? 503, { location: "/up" }).end()),
  );
  expect((await probe.http(`${url}/moved`, attempt)).ok).toBe(true);
  expect((await probe.http(`${url}/down?key=k`, attempt)).diagnostics[0].summary).toBe(`${url}/down answered 503.`);
});
