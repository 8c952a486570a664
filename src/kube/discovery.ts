import { memoize } from "../lib/memoize.ts";
import type { KubeClient } from "./client.ts";
import { itemsAt, type JsonMap } from "./json.ts";
import { apiGroupOf, type GroupVersionKind, type ObjectRef } from "./object.ts";

/** How a cluster serves a kind. */
export interface ApiResource {
  apiVersion: string;
  plural: string;
  namespaced: boolean;
}

/** Fetches only the API groups that are used, each once. Create a new instance to see kinds that were added since. */
export class ApiDiscovery {
  readonly #client: KubeClient;
  readonly #responses = new Map<string, Promise<JsonMap | undefined>>();

  constructor(client: KubeClient) {
    this.#client = client;
  }

  async resource({ apiVersion, kind }: GroupVersionKind): Promise<ApiResource | undefined> {
    const resources = itemsAt(await this.#get(apiPrefix(apiVersion)), "resources");
    const found = resources.find((one) => one.kind === kind && !String(one.name).includes("/"));
    return found && { apiVersion, plural: String(found.name), namespaced: found.namespaced === true };
  }

  /** Falls back to another version of the group when the given one is not served. */
  async resourceInAnyVersion(wanted: GroupVersionKind): Promise<ApiResource | undefined> {
    const exact = await this.resource(wanted);
    const group = apiGroupOf(wanted);
    if (exact ?? !group) return exact;
    for (const { groupVersion } of itemsAt(await this.#get(`/apis/${group}`), "versions")) {
      const found = await this.resource({ apiVersion: String(groupVersion), kind: wanted.kind });
      if (found) return found;
    }
    return undefined;
  }

  #get(path: string): Promise<JsonMap | undefined> {
    return memoize(this.#responses, path, () => this.#client.get(path));
  }
}

function apiPrefix(apiVersion: string): string {
  return `${apiVersion.includes("/") ? "/apis" : "/api"}/${apiVersion}`;
}

/** The URL path of an object or, without a name, of its collection. */
export function resourcePath(
  { apiVersion, plural, namespaced }: ApiResource,
  { namespace, name }: Partial<ObjectRef>,
): string {
  const namespacePath = namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : "";
  return `${apiPrefix(apiVersion)}${namespacePath}/${plural}${name ? `/${encodeURIComponent(name)}` : ""}`;
}
