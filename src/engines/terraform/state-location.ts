import { realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, posix, relative, resolve, sep } from "node:path";
import { digestOf, type Digest } from "../../lib/digest.ts";
import type { Diagnostic } from "../../model/diagnostic.ts";
import { memberOf } from "./json.ts";

/** A backend as `init` recorded it, with what else decides where its state lies. */
export interface Backend {
  type: string;
  config: unknown;
  workspace: string;
  env: Record<string, string | undefined>;
  /** The checkout, and the Terraform root in it. */
  root: string;
  dir: string;
}

interface Settings {
  /** The first that is set: a dotted path into the configuration, or a variable of the environment in capitals. */
  get: (...names: string[]) => string;
  workspace: string;
  /** The workspace is not the default one. */
  named: boolean;
}

const CREDENTIAL = /token|secret|passw|^sig|api_?key|auth/i;

/** Each gives the object that holds the state, so a workspace and the key that it maps to give the same result. */
const LOCATORS: Record<string, (settings: Settings) => unknown> = {
  s3({ get, workspace, named }) {
    const endpoint = get("endpoints.s3", "endpoint", "AWS_ENDPOINT_URL_S3", "AWS_S3_ENDPOINT", "AWS_ENDPOINT_URL");
    const server = /\.amazonaws\.com(?:[:/]|$)/.test(endpoint) ? "" : plainUrl(endpoint);
    const key = named ? posix.join(get("workspace_key_prefix") || "env:", workspace, get("key")) : get("key");
    return [server, get("bucket"), key];
  },
  gcs: ({ get, workspace }) => [get("bucket"), posix.join("/", get("prefix"), workspace)],
  azurerm: ({ get, workspace, named }) => [
    get("storage_account_name"),
    get("container_name"),
    get("key") + (named ? `env:${workspace}` : ""),
  ],
  http: ({ get }) => plainUrl(get("address", "TF_HTTP_ADDRESS")),
  consul: ({ get, workspace, named }) => [
    plainUrl(get("address", "CONSUL_HTTP_ADDR")),
    get("datacenter"),
    get("path") + (named ? `-env:${workspace}` : ""),
  ],
  pg: ({ get, workspace }) => [
    databaseOf(get),
    get("schema_name", "PG_SCHEMA_NAME") || "terraform_remote_state",
    get("table_name", "PG_TABLE_NAME") || "states",
    workspace,
  ],
  kubernetes({ get, workspace }) {
    // A kubeconfig's path does not say which cluster it is for.
    const cluster = plainUrl(get("host", "KUBE_HOST")) || get("config_context", "KUBE_CTX");
    return cluster && [cluster, get("namespace", "KUBE_NAMESPACE") || "default", get("secret_suffix"), workspace];
  },
  remote: ({ get, workspace }) => [
    get("hostname", "TF_CLOUD_HOSTNAME").toLowerCase() || "app.terraform.io",
    get("organization", "TF_CLOUD_ORGANIZATION"),
    get("workspaces.name") || get("workspaces.prefix") + workspace,
  ],
  oss: inBucket,
  cos: inBucket,
  oci: inBucket,
};

/** It holds no credential and no path of the checkout. Nothing when the backend's settings do not locate the state. */
export function stateAt(backend: Backend): Digest | undefined {
  const type = backend.type === "cloud" ? "remote" : backend.type;
  if (type === "local") return digestOf([type, localState(backend).shown]);
  const location = Object.hasOwn(LOCATORS, type) && LOCATORS[type]?.(settingsOf(backend));
  return location ? digestOf([type, location]) : undefined;
}

/** An error when the state is a file in the checkout, where a disposable checkout would lose it. */
export function diesWithCheckout(backend: Backend, spec: string): Diagnostic | undefined {
  const state = backend.type === "local" ? localState(backend) : undefined;
  if (!state?.withCheckout) return undefined;
  return {
    summary: `The state would be kept in ${state.shown}, which is lost with the runner.`,
    detail: "The next run would find no state, and create everything a second time.",
    at: { file: spec },
    class: "permanent",
    fix: "Give the root a backend that outlives the runner, such as s3 or gcs. Move existing state there with `init -migrate-state`.",
  };
}

function localState(backend: Backend): { shown: string; withCheckout: boolean } {
  const { get, workspace, named } = settingsOf(backend);
  const given = named
    ? join(get("workspace_dir") || "terraform.tfstate.d", workspace, "terraform.tfstate")
    : get("path") || "terraform.tfstate";
  const written = resolve(backend.dir, given);
  const real = withoutLinks(written);
  const fromRoot = relative(backend.root, real);
  const isInside = fromRoot.split(sep)[0] !== ".." && !isAbsolute(fromRoot);
  const withCheckout = isInside || (!isAbsolute(given) && real === written);
  return { shown: withCheckout ? fromRoot.replaceAll(sep, "/") : real, withCheckout };
}

/** The file, and its folders, may not exist yet. */
function withoutLinks(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(withoutLinks(dirname(path)), basename(path));
  }
}

function settingsOf({ config, env, workspace }: Backend): Settings {
  const read = (name: string) =>
    /^[A-Z]/.test(name) ? env[name] : name.split(".").reduce((data, key) => memberOf([data].flat()[0], key), config);
  const get = (...names: string[]) =>
    names.map(read).find((value): value is string => typeof value === "string" && value !== "") ?? "";
  return { get, workspace, named: workspace !== "default" };
}

function inBucket({ get, workspace }: Settings): unknown {
  return [get("namespace"), get("bucket"), posix.join("/", get("prefix"), get("key")), workspace];
}

function databaseOf(get: Settings["get"]): string {
  const text = get("conn_str", "PG_CONN_STR");
  const url = text.includes("://") && URL.canParse(text) ? new URL(text) : undefined;
  const part = (key: string) => url?.searchParams.get(key) ?? new RegExp(`(?:^|\\s)${key}=(\\S+)`).exec(text)?.[1];
  const host = url?.hostname || part("host") || get("PGHOST");
  const port = url?.port || part("port") || get("PGPORT") || "5432";
  return `${host.toLowerCase()}:${port}/${url?.pathname.slice(1) || part("dbname") || get("PGDATABASE")}`;
}

function plainUrl(text: string): string {
  const whole = text.includes("://") ? text : `https://${text}`;
  if (!URL.canParse(whole)) return "";
  const { host, pathname, searchParams } = new URL(whole);
  const query = [...searchParams].filter(([name]) => !CREDENTIAL.test(name)).map((pair) => pair.join("="));
  return [host + pathname.replace(/\/+$/, ""), ...query.sort()].join(" ");
}
