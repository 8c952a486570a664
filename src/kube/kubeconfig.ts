import { readFile } from "node:fs/promises";
import { delimiter, dirname, resolve } from "node:path";
import { Problem } from "../model/problem.ts";
import type { Env } from "../model/shell.ts";
import { isJson, itemsAt, textAt, type Json } from "./object.ts";
import { readDocuments } from "./yaml.ts";

/** A cluster, user or context, with the folder that its relative paths start from. */
export interface Entry {
  values: Json;
  dir: string;
}

export interface Kubeconfig {
  server: URL;
  namespace: string;
  cluster: Entry;
  user: Entry;
}

const FIX = "Check what `kubeconfig` in the cluster's spec gives.";

export function badKubeconfig(what: string, fix = FIX): Problem {
  return new Problem({ what, fix });
}

/** The current context of the files that `KUBECONFIG` names in `env`. No other file is ever tried. */
export async function readKubeconfig(env: Env): Promise<Kubeconfig> {
  const paths = (env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  const files = (await Promise.all(paths.map(readOne))).flat();
  if (files.length === 0) {
    throw badKubeconfig(
      "This cluster has no kubeconfig.",
      "Set `kubeconfig` in its spec, such as `kubeconfig: { env: KUBECONFIG }`. The machine's own is never used unasked.",
    );
  }
  const named = (kind: string, name: string): Entry => {
    for (const { values, dir } of files) {
      const found = itemsAt(values, `${kind}s`).find((item) => item.name === name);
      if (found) return { values: isJson(found[kind]) ? found[kind] : {}, dir };
    }
    throw badKubeconfig(`The kubeconfig has no ${kind} named "${name}".`);
  };

  const current = files.map(({ values }) => textAt(values, "current-context")).find(Boolean);
  if (!current) throw badKubeconfig("The kubeconfig has no current-context.");
  const context = named("context", current).values;
  const cluster = named("cluster", textAt(context, "cluster") ?? "");
  const userName = textAt(context, "user");
  const written = textAt(cluster.values, "server") ?? "";
  const server = written.includes("://") ? written : `https://${written}`;
  if (!/^https?:/.test(server) || !URL.canParse(server)) throw badKubeconfig("The kubeconfig names no valid server.");
  return {
    server: new URL(server),
    namespace: textAt(context, "namespace") || "default",
    cluster,
    user: userName ? named("user", userName) : { values: {}, dir: cluster.dir },
  };
}

async function readOne(path: string): Promise<Entry[]> {
  const bytes = await readFile(path).catch(() => "");
  let values: unknown;
  try {
    values = readDocuments("kubeconfig", bytes).documents[0]?.data;
  } catch {
    // The parser's words may quote a credential.
    throw badKubeconfig("The kubeconfig is not valid YAML.");
  }
  if (values === undefined) return [];
  if (!isJson(values)) throw badKubeconfig("The kubeconfig is not a YAML mapping.", `${FIX} Is it still in base64?`);
  return [{ values, dir: dirname(path) }];
}

/** What stands in base64 under `KEY-data`, or in the file that `KEY` names. */
export async function contentOf({ values, dir }: Entry, key: string): Promise<string | undefined> {
  const [data, file] = [textAt(values, `${key}-data`), textAt(values, key)];
  if (data) return Buffer.from(data, "base64").toString();
  if (!file) return undefined;
  return readFile(resolve(dir, file), "utf8").catch(() => {
    throw badKubeconfig(`The kubeconfig's ${key} ${file} cannot be read.`);
  });
}
