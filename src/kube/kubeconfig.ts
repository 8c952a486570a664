import { readFile } from "node:fs/promises";
import { delimiter, dirname, resolve } from "node:path";
import { Problem } from "../model/problem.ts";
import type { Env } from "../model/shell.ts";
import { isJsonMap, itemsAt, textAt, type JsonMap } from "./json.ts";
import { proxyFor } from "./transport.ts";
import { parseYamlDocuments } from "./yaml.ts";

/** A cluster, user or context, with the folder that its relative paths start from. */
export interface KubeconfigEntry {
  values: JsonMap;
  dir: string;
}

export interface Kubeconfig {
  server: URL;
  namespace: string;
  cluster: KubeconfigEntry;
  user: KubeconfigEntry;
}

const DEFAULT_FIX = "Check `kubeconfig` in the cluster's spec.";

export function kubeconfigProblem(what: string, fix = DEFAULT_FIX): Problem {
  return new Problem({ what, fix });
}

/** The current context of the files that `KUBECONFIG` names in `env`. No other file is ever tried. */
export async function readKubeconfig(env: Env): Promise<Kubeconfig> {
  const paths = (env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  const files = (await Promise.all(paths.map(readKubeconfigFile))).flat();
  if (files.length === 0) {
    throw kubeconfigProblem(
      "This cluster has no kubeconfig.",
      "Set `kubeconfig` in its spec, such as `kubeconfig: { env: KUBECONFIG }`. The machine's default kubeconfig is never used implicitly.",
    );
  }
  const findEntry = (kind: string, name: string): KubeconfigEntry => {
    for (const { values, dir } of files) {
      const found = itemsAt(values, `${kind}s`).find((item) => item.name === name);
      if (found) return { values: isJsonMap(found[kind]) ? found[kind] : {}, dir };
    }
    throw kubeconfigProblem(`The kubeconfig has no ${kind} named "${name}".`);
  };

  const current = files.map(({ values }) => textAt(values, "current-context")).find(Boolean);
  if (!current) throw kubeconfigProblem("The kubeconfig has no current-context.");
  const context = findEntry("context", current).values;
  const cluster = findEntry("cluster", textAt(context, "cluster") ?? "");
  const userName = textAt(context, "user");
  const address = textAt(cluster.values, "server") ?? "";
  const server = address.includes("://") ? address : `https://${address}`;
  if (!/^https?:/.test(server) || !URL.canParse(server))
    throw kubeconfigProblem("The kubeconfig names no valid server.");
  return {
    server: new URL(server),
    namespace: textAt(context, "namespace") || "default",
    cluster,
    user: userName ? findEntry("user", userName) : { values: {}, dir: cluster.dir },
  };
}

async function readKubeconfigFile(path: string): Promise<KubeconfigEntry[]> {
  const bytes = await readFile(path).catch(() => "");
  let values: unknown;
  try {
    values = parseYamlDocuments("kubeconfig", bytes).documents[0]?.data;
  } catch {
    // The parser's message may quote a credential.
    throw kubeconfigProblem("The kubeconfig is not valid YAML.");
  }
  if (values === undefined) return [];
  if (!isJsonMap(values))
    throw kubeconfigProblem("The kubeconfig is not a YAML mapping.", `${DEFAULT_FIX} Is it still in base64?`);
  return [{ values, dir: dirname(path) }];
}

export function proxyOfCluster({ cluster, server }: Kubeconfig, env: Readonly<Env>): string | undefined {
  return textAt(cluster.values, "proxy-url") || proxyFor(server, env);
}

/** The decoded value of `KEY-data`, or else the content of the file that `KEY` names. */
export async function readDataOrFile({ values, dir }: KubeconfigEntry, key: string): Promise<string | undefined> {
  const [data, file] = [textAt(values, `${key}-data`), textAt(values, key)];
  if (data) return Buffer.from(data, "base64").toString();
  if (!file) return undefined;
  return readFile(resolve(dir, file), "utf8").catch(() => {
    throw kubeconfigProblem(`The kubeconfig's ${key} ${file} cannot be read.`);
  });
}
