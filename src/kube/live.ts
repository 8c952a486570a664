import type { Client } from "./client.ts";
import { Discovery, pathOf, type Resource } from "./discovery.ts";
import { KubeError } from "./failure.ts";
import type { KubeObject, Ref } from "./object.ts";

/** From this many objects of one kind in one namespace, a list is cheaper than a request for each. */
const WORTH_A_LIST = 8;
/** About how many listed objects cost as much as one request. */
const LISTED_PER_REQUEST = 20;
const PAGE = "500";

export interface Page {
  items: KubeObject[];
  metadata: { continue?: string; remainingItemCount?: number };
}

interface Collection {
  resource: Resource;
  kind: string;
  namespace?: string;
  found: Map<string, KubeObject | undefined>;
}

/** The objects as they are now, in the order of `refs`. One that does not exist, or whose kind does not, is undefined. */
export async function readLive(
  client: Client,
  refs: Ref[],
  discovery = new Discovery(client),
): Promise<(KubeObject | undefined)[]> {
  const resources = await Promise.all(refs.map((ref) => discovery.inAnyVersion(ref)));
  const collections = new Map<string, Collection>();
  const homes = refs.map(({ kind, name, namespace = client.namespace }, index) => {
    const resource = resources[index];
    if (!resource) return undefined;
    const path = pathOf(resource, { namespace });
    const collection: Collection = collections.get(path) ?? { resource, kind, namespace, found: new Map() };
    collections.set(path, collection);
    return collection.found.set(name, undefined);
  });
  await Promise.all([...collections.values()].map((collection) => fill(client, collection)));
  return refs.map(({ name }, index) => homes[index]?.get(name));
}

async function fill(client: Client, collection: Collection): Promise<void> {
  const { resource, namespace, found } = collection;
  if (found.size >= WORTH_A_LIST && (await fillByList(client, collection))) return;
  const missing = [...found].filter(([, object]) => !object);
  await Promise.all(
    missing.map(async ([name]) => found.set(name, await client.get(pathOf(resource, { namespace, name })))),
  );
}

/** Gives up where listing is not allowed, or where the collection is mostly other people's objects. */
async function fillByList(client: Client, { resource, kind, namespace, found }: Collection): Promise<boolean> {
  let missing = found.size;
  try {
    for await (const { items, metadata } of pagesOf(client, pathOf(resource, { namespace }))) {
      for (const item of items.filter(({ metadata: { name } }) => found.has(name))) {
        found.set(item.metadata.name, { ...item, apiVersion: resource.apiVersion, kind });
        missing--;
      }
      if ((metadata.remainingItemCount ?? 0) > missing * LISTED_PER_REQUEST) return false;
    }
    return true;
  } catch (error) {
    if (error instanceof KubeError && [403, 405, 410].includes(error.status)) return false;
    throw error;
  }
}

async function* pagesOf(client: Client, path: string, labelSelector?: string): AsyncGenerator<Page> {
  let next: string | undefined;
  do {
    const page = await client.call<Page>("GET", path, { query: { limit: PAGE, continue: next, labelSelector } });
    yield page;
    next = page.metadata.continue;
  } while (next);
}

/** All of a collection. The items of a built-in kind come without `apiVersion` and `kind`. */
export async function listAll(client: Client, path: string, labelSelector?: string): Promise<KubeObject[]> {
  const all: KubeObject[] = [];
  for await (const { items } of pagesOf(client, path, labelSelector)) all.push(...items);
  return all;
}
