import { realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, posix, relative, resolve, sep } from "node:path";
import { digestOf, type Digest } from "../../lib/digest.ts";
import type { Diagnostic } from "../../model/diagnostic.ts";
import { memberOf } from "./json.ts";

/** A backend as `init` recorded it, with what else decides where its state lies. */
export interface ResolvedBackend {
  type: string;
  config: unknown;
  workspace: string;
  env: Record<string, string | undefined>;
  /** The checkout, and the Terraform root in it. */
  root: string;
  dir: string;
}

interface BackendSettings {
  /** The first that is set: a dotted path into the configuration, or a variable of the environment in capitals. */
  get: (...names: string[]) => string;
  workspace: string;
  /** The workspace is not the default one. */
  isNamedWorkspace: boolean;
}

const CREDENTIAL = /token|secret|passw|^sig|api_?key|auth/i;

/** Each gives the object that holds the state, so a workspace and the key that it maps to give the same result. */
const LOCATORS: Record<string, (settings: BackendSettings) => unknown> = {
  s3({ get, workspace, isNamedWorkspace }) {
    const endpoint = get("endpoints.s3", "endpoint", "AWS_ENDPOINT_URL_S3", "AWS_S3_ENDPOINT", "AWS_ENDPOINT_URL");
    const server = /\.amazonaws\.com(?:[:/]|$)/.test(endpoint) ? "" : normalizeUrl(endpoint);
    const key = isNamedWorkspace
      ? posix.join(get("workspace_key_prefix") || "env:", workspace, get("key"))
      : get("key");
    return [server, get("bucket"), key];
  },
  gcs: ({ get, workspace }) => [get("bucket"), posix.join("/", get("prefix"), workspace)],
  azurerm: ({ get, workspace, isNamedWorkspace }) => [
    get("storage_account_name"),
    get("container_name"),
    get("key") + (isNamedWorkspace ? `env:${workspace}` : ""),
  ],
  http: ({ get }) => normalizeUrl(get("address", "TF_HTTP_ADDRESS")),
  consul: ({ get, workspace, isNamedWorkspace }) => [
    normalizeUrl(get("address", "CONSUL_HTTP_ADDR")),
    get("datacenter"),
    get("path") + (isNamedWorkspace ? `-env:${workspace}` : ""),
  ],
  pg: ({ get, workspace }) => [
    locateDatabase(get),
    get("schema_name", "PG_SCHEMA_NAME") || "terraform_remote_state",
    get("table_name", "PG_TABLE_NAME") || "states",
    workspace,
  ],
  kubernetes({ get, workspace }) {
    // A kubeconfig's path does not say which cluster it is for.
    const cluster = normalizeUrl(get("host", "KUBE_HOST")) || get("config_context", "KUBE_CTX");
    return cluster && [cluster, get("namespace", "KUBE_NAMESPACE") || "default", get("secret_suffix"), workspace];
  },
  remote: ({ get, workspace }) => [
    get("hostname", "TF_CLOUD_HOSTNAME").toLowerCase() || "app.terraform.io",
    get("organization", "TF_CLOUD_ORGANIZATION"),
    get("workspaces.name") || get("workspaces.prefix") + workspace,
  ],
  oss: locateInBucket,
  cos: locateInBucket,
  oci: locateInBucket,
};

/** It holds no credential and no path of the checkout. Nothing when the backend's settings do not locate the state. */
export function digestStateLocation(backend: ResolvedBackend): Digest | undefined {
  const type = backend.type === "cloud" ? "remote" : backend.type;
  if (type === "local") return digestOf([type, locateLocalState(backend).shown]);
  const location = Object.hasOwn(LOCATORS, type) && LOCATORS[type]?.(readBackendSettings(backend));
  return location ? digestOf([type, location]) : undefined;
}

/** An error when the state is a file in the checkout, where a disposable checkout would lose it. */
export function checkStateOutlivesCheckout(backend: ResolvedBackend, spec: string): Diagnostic | undefined {
  const state = backend.type === "local" ? locateLocalState(backend) : undefined;
  if (!state?.isLostWithCheckout) return undefined;
  return {
    summary: `The state would be kept in ${state.shown}, which is lost with the runner.`,
    detail: "The next run would find no state, and create everything a second time.",
    at: { file: spec },
    class: "permanent",
    fix: "Give the root a backend that outlives the runner, such as s3 or gcs. Move existing state there with `init -migrate-state`.",
  };
}

function locateLocalState(backend: ResolvedBackend): { shown: string; isLostWithCheckout: boolean } {
  const { get, workspace, isNamedWorkspace } = readBackendSettings(backend);
  const given = isNamedWorkspace
    ? join(get("workspace_dir") || "terraform.tfstate.d", workspace, "terraform.tfstate")
    : get("path") || "terraform.tfstate";
  const written = resolve(backend.dir, given);
  const real = resolveSymlinks(written);
  const fromRoot = relative(backend.root, real);
  const isInside = fromRoot.split(sep)[0] !== ".." && !isAbsolute(fromRoot);
  const isLostWithCheckout = isInside || (!isAbsolute(given) && real === written);
  return { shown: isLostWithCheckout ? fromRoot.replaceAll(sep, "/") : real, isLostWithCheckout };
}

/** The file, and its folders, may not exist yet. */
function resolveSymlinks(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(resolveSymlinks(dirname(path)), basename(path));
  }
}

function readBackendSettings({ config, env, workspace }: ResolvedBackend): BackendSettings {
  const read = (name: string) =>
    /^[A-Z]/.test(name) ? env[name] : name.split(".").reduce((data, key) => memberOf([data].flat()[0], key), config);
  const get = (...names: string[]) =>
    names.map(read).find((value): value is string => typeof value === "string" && value !== "") ?? "";
  return { get, workspace, isNamedWorkspace: workspace !== "default" };
}

function locateInBucket({ get, workspace }: BackendSettings): unknown {
  return [get("namespace"), get("bucket"), posix.join("/", get("prefix"), get("key")), workspace];
}

function locateDatabase(get: BackendSettings["get"]): string {
  const text = get("conn_str", "PG_CONN_STR");
  const url = text.includes("://") && URL.canParse(text) ? new URL(text) : undefined;
  const part = (key: string) => url?.searchParams.get(key) ?? new RegExp(`(?:^|\\s)${key}=(\\S+)`).exec(text)?.[1];
  const host = url?.hostname || part("host") || get("PGHOST");
  const port = url?.port || part("port") || get("PGPORT") || "5432";
  return `${host.toLowerCase()}:${port}/${url?.pathname.slice(1) || part("dbname") || get("PGDATABASE")}`;
}

function normalizeUrl(text: string): string {
  const whole = text.includes("://") ? text : `https://${text}`;
  if (!URL.canParse(whole)) return "";
  const { host, pathname, searchParams } = new URL(whole);
  const query = [...searchParams].filter(([name]) => !CREDENTIAL.test(name)).map((pair) => pair.join("="));
  return [host + pathname.replace(/\/+$/, ""), ...query.sort()].join(" ");
}
