import type { Client } from "./client.ts";
import { groupOf, itemsAt, type Json, type Ref } from "./object.ts";

/** How a cluster serves a kind. */
export interface Resource {
  apiVersion: string;
  plural: string;
  namespaced: boolean;
}

type Kind = Pick<Ref, "apiVersion" | "kind">;

/** Asks only for the groups that are used, each once. Make a new one to see kinds that were added since. */
export class Discovery {
  readonly #client: Client;
  readonly #answers = new Map<string, Promise<Json | undefined>>();

  constructor(client: Client) {
    this.#client = client;
  }

  async resource({ apiVersion, kind }: Kind): Promise<Resource | undefined> {
    const resources = itemsAt(await this.#ask(baseOf(apiVersion)), "resources");
    const found = resources.find((one) => one.kind === kind && !String(one.name).includes("/"));
    return found && { apiVersion, plural: String(found.name), namespaced: found.namespaced === true };
  }

  /** In another version when that one is not served, any more or yet. */
  async inAnyVersion(wanted: Kind): Promise<Resource | undefined> {
    const exact = await this.resource(wanted);
    const group = groupOf(wanted);
    if (exact ?? !group) return exact;
    for (const { groupVersion } of itemsAt(await this.#ask(`/apis/${group}`), "versions")) {
      const found = await this.resource({ apiVersion: String(groupVersion), kind: wanted.kind });
      if (found) return found;
    }
    return undefined;
  }

  #ask(path: string): Promise<Json | undefined> {
    let answer = this.#answers.get(path);
    if (!answer) this.#answers.set(path, (answer = this.#client.get(path)));
    return answer;
  }
}

function baseOf(apiVersion: string): string {
  return `${apiVersion.includes("/") ? "/apis" : "/api"}/${apiVersion}`;
}

/** Of one object, or without a name, of its collection. */
export function pathOf({ apiVersion, plural, namespaced }: Resource, { namespace, name }: Partial<Ref>): string {
  const within = namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : "";
  return `${baseOf(apiVersion)}${within}/${plural}${name ? `/${encodeURIComponent(name)}` : ""}`;
}
