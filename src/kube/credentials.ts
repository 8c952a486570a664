import { resolve } from "node:path";
import type { AttemptContext } from "../model/engine.ts";
import type { Secrets } from "../model/secrets.ts";
import type { Shell } from "../model/shell.ts";
import { Failure } from "./failure.ts";
import { badKubeconfig, contentOf, type Kubeconfig } from "./kubeconfig.ts";
import { dig, isJson, itemsAt, textAt, type Json } from "./object.ts";

export interface Access {
  shell: Shell;
  /** Gets every credential that is met. */
  secrets?: Secrets;
}

export interface Credentials {
  headers: Record<string, string | string[]>;
  cert?: string;
  key?: string;
  /** Milliseconds since the epoch. */
  expires?: number;
}

interface Proof extends Omit<Credentials, "headers"> {
  token?: string;
}

export async function credentialsOf(config: Kubeconfig, attempt: AttemptContext, access: Access): Promise<Credentials> {
  const { user } = config;
  const text = (path: string) => textAt(user.values, path);
  const written: Proof = {
    token: text("token") || (await contentOf(user, "tokenFile"))?.trim() || text("auth-provider.config.id-token"),
    cert: await contentOf(user, "client-certificate"),
    key: await contentOf(user, "client-key"),
  };
  if (user.values["auth-provider"] && !written.token) {
    throw badKubeconfig("The kubeconfig logs in by `auth-provider`.", "Use an `exec` plugin or a token instead.");
  }
  const { exec } = user.values;
  const asks = isJson(exec) && !written.token && !written.key;
  const { token, ...rest } = asks ? await runPlugin(exec, config, attempt, access) : written;
  for (const secret of [token, rest.key, text("password")]) if (secret) access.secrets?.add(secret);

  const headers: Credentials["headers"] = {};
  const basic = text("username") && Buffer.from(`${text("username")}:${text("password") ?? ""}`).toString("base64");
  if (token ?? basic) headers.authorization = token ? `Bearer ${token.trim()}` : `Basic ${basic}`;
  const impersonated = { user: user.values.as, uid: user.values["as-uid"], group: user.values["as-groups"] };
  for (const [name, value] of Object.entries(impersonated)) {
    if (value) headers[`impersonate-${name}`] = value as string | string[];
  }
  return { ...rest, headers };
}

/** The shell leaves out the action's inputs and its token, so the plugin sees what the stage's own commands see. */
async function runPlugin(
  exec: Json,
  config: Kubeconfig,
  attempt: AttemptContext,
  { shell, secrets }: Access,
): Promise<Proof> {
  const command = textAt(exec, "command") ?? "";
  const cluster = {
    server: config.server.href.replace(/\/$/, ""),
    "certificate-authority-data": textAt(config.cluster.values, "certificate-authority-data"),
    config: itemsAt(config.cluster.values, "extensions").find(
      ({ name }) => name === "client.authentication.k8s.io/exec",
    )?.extension,
  };
  const spec = { interactive: false, ...(exec.provideClusterInfo === true && { cluster }) };
  const own = itemsAt(exec, "env").map(({ name, value }) => [String(name), String(value)] as const);
  const { code, stdout, stderr } = await shell.run({
    run: [
      command.includes("/") ? resolve(config.user.dir, command) : command,
      ...(Array.isArray(exec.args) ? exec.args.map(String) : []),
    ],
    cwd: config.user.dir,
    env: {
      ...attempt.env,
      ...Object.fromEntries(own),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: exec.apiVersion, kind: "ExecCredential", spec }),
    },
    signal: attempt.signal,
  });
  if (code !== 0) {
    const detail = stderr.trim().slice(-2000);
    const summary = `The kubeconfig's credential plugin, ${command}, failed.`;
    throw new Failure([{ summary, detail: secrets?.redact(detail) ?? detail }]);
  }

  const status = dig(parsed(stdout), "status");
  const [token, cert, key] = ["token", "clientCertificateData", "clientKeyData"].map((name) => textAt(status, name));
  if (!token && !key) {
    throw badKubeconfig(`The credential plugin ${command} printed no credential.`, "It must print an ExecCredential.");
  }
  return { token, cert, key, expires: Date.parse(textAt(status, "expirationTimestamp") ?? "") || undefined };
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
