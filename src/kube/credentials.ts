import { resolve } from "node:path";
import type { AttemptContext } from "../model/engine.ts";
import type { Secrets } from "../model/secrets.ts";
import type { Env, Shell } from "../model/shell.ts";
import { DiagnosticsError } from "./errors.ts";
import { fieldAt, isJsonMap, itemsAt, textAt, type JsonMap } from "./json.ts";
import { kubeconfigProblem, proxyOfCluster, readDataOrFile, type Kubeconfig } from "./kubeconfig.ts";

export interface KubeAccess {
  shell: Shell;
  /** Every credential that is loaded is registered here for redaction. */
  secrets?: Secrets;
}

export interface KubeCredentials {
  headers: Record<string, string | string[]>;
  cert?: string;
  key?: string;
  /** Milliseconds since the epoch. */
  expires?: number;
}

interface TokenOrCertificate extends Omit<KubeCredentials, "headers"> {
  token?: string;
}

export async function loadKubeCredentials(
  config: Kubeconfig,
  attempt: AttemptContext,
  access: KubeAccess,
): Promise<KubeCredentials> {
  const { user } = config;
  const text = (path: string) => textAt(user.values, path);
  const configured: TokenOrCertificate = {
    token: text("token") || (await readDataOrFile(user, "tokenFile"))?.trim() || text("auth-provider.config.id-token"),
    cert: await readDataOrFile(user, "client-certificate"),
    key: await readDataOrFile(user, "client-key"),
  };
  if (user.values["auth-provider"] && !configured.token) {
    throw kubeconfigProblem(
      "The kubeconfig uses `auth-provider`, which is not supported.",
      "Use an `exec` plugin or a token instead.",
    );
  }
  const { exec } = user.values;
  const usesPlugin = isJsonMap(exec) && !configured.token && !configured.key;
  const { token, ...rest } = usesPlugin ? await runExecPlugin(exec, config, attempt, access) : configured;
  for (const secret of [token, rest.key, text("password")]) if (secret) access.secrets?.add(secret);

  const headers: KubeCredentials["headers"] = {};
  const basic = text("username") && Buffer.from(`${text("username")}:${text("password") ?? ""}`).toString("base64");
  if (token ?? basic) headers.authorization = token ? `Bearer ${token.trim()}` : `Basic ${basic}`;
  const impersonated = { user: user.values.as, uid: user.values["as-uid"], group: user.values["as-groups"] };
  const extras = Object.entries(isJsonMap(user.values["as-user-extra"]) ? user.values["as-user-extra"] : {}).map(
    ([key, value]) => [`extra-${encodeURIComponent(key)}`, value] as const,
  );
  for (const [name, value] of [...Object.entries(impersonated), ...extras]) {
    if (value) headers[`impersonate-${name}`] = value as string | string[];
  }
  return { ...rest, headers };
}

/** The shell leaves out the action's inputs and its token, so the plugin sees what the stage's own commands see. */
async function runExecPlugin(
  exec: JsonMap,
  config: Kubeconfig,
  attempt: AttemptContext,
  { shell, secrets }: KubeAccess,
): Promise<TokenOrCertificate> {
  const command = textAt(exec, "command") ?? "";
  const cluster = exec.provideClusterInfo === true && (await describeCluster(config, { ...shell.env, ...attempt.env }));
  const spec = { interactive: false, ...(cluster && { cluster }) };
  const pluginEnv = itemsAt(exec, "env").map(({ name, value }) => [String(name), String(value)] as const);
  const { code, stdout, stderr } = await shell.run({
    run: [
      command.includes("/") ? resolve(config.user.dir, command) : command,
      ...(Array.isArray(exec.args) ? exec.args.map(String) : []),
    ],
    cwd: config.user.dir,
    env: {
      ...attempt.env,
      ...Object.fromEntries(pluginEnv),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: exec.apiVersion, kind: "ExecCredential", spec }),
    },
    signal: attempt.signal,
  });
  if (code !== 0) {
    const detail = stderr.trim().slice(-2000);
    const summary = `The kubeconfig's credential plugin, ${command}, failed.`;
    throw new DiagnosticsError([{ summary, detail: secrets?.redact(detail) ?? detail }]);
  }

  const status = fieldAt(tryParseJson(stdout), "status");
  const [token, cert, key] = ["token", "clientCertificateData", "clientKeyData"].map((name) => textAt(status, name));
  if (!token && !key) {
    throw kubeconfigProblem(
      `The credential plugin ${command} printed no credential.`,
      "It must print an ExecCredential.",
    );
  }
  return { token, cert, key, expires: Date.parse(textAt(status, "expirationTimestamp") ?? "") || undefined };
}

/** What kubectl tells a plugin that asks. */
async function describeCluster(config: Kubeconfig, env: Env): Promise<JsonMap> {
  const { values } = config.cluster;
  const authority = await readDataOrFile(config.cluster, "certificate-authority");
  return {
    server: config.server.href.replace(/\/$/, ""),
    "tls-server-name": values["tls-server-name"],
    "insecure-skip-tls-verify": values["insecure-skip-tls-verify"],
    "certificate-authority-data": authority && Buffer.from(authority).toString("base64"),
    "proxy-url": proxyOfCluster(config, env),
    "disable-compression": values["disable-compression"],
    config: itemsAt(values, "extensions").find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension,
  };
}

function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
