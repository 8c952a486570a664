import { posix } from "node:path";

/** A backend's settings, with what else decides where its state lies. */
export interface BackendConfig {
  type: string;
  config: unknown;
  workspace: string;
  env: Record<string, string | undefined>;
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

/** Equal for one state, and free of credentials. Nothing for a local state, or where the settings do not locate it. */
export function locateRemoteState(backend: BackendConfig): [type: string, location: unknown] | undefined {
  const type = backend.type === "cloud" ? "remote" : backend.type;
  const location = Object.hasOwn(LOCATORS, type) && LOCATORS[type]?.(readBackendSettings(backend));
  return location ? [type, location] : undefined;
}

/** The file of a `local` backend: absolute, or relative to the Terraform root. */
export function localStatePath(backend: BackendConfig): string {
  const { get, workspace, isNamedWorkspace } = readBackendSettings(backend);
  return isNamedWorkspace
    ? posix.join(get("workspace_dir") || "terraform.tfstate.d", workspace, "terraform.tfstate")
    : get("path") || "terraform.tfstate";
}

function readBackendSettings({ config, env, workspace }: BackendConfig): BackendSettings {
  const member = (data: unknown, key: string) =>
    ([data].flat()[0] as Record<string, unknown> | null | undefined)?.[key];
  const read = (name: string) => (/^[A-Z]/.test(name) ? env[name] : name.split(".").reduce(member, config));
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
