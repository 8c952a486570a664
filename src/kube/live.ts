import { memoize } from "../lib/memoize.ts";
import type { KubeClient } from "./client.ts";
import { ApiDiscovery, resourcePath, type ApiResource } from "./discovery.ts";
import { KubeError } from "./errors.ts";
import type { KubeObject, ObjectRef } from "./object.ts";

/** From this many objects of one kind in one namespace, a list is cheaper than a request for each. */
const MIN_OBJECTS_TO_LIST = 8;
/** About how many listed objects cost as much as one request. */
const LISTED_PER_REQUEST = 20;
const PAGE_LIMIT = "500";

export interface ObjectListPage {
  items: KubeObject[];
  metadata: { continue?: string; remainingItemCount?: number };
}

interface ObjectCollection {
  resource: ApiResource;
  kind: string;
  namespace?: string;
  found: Map<string, KubeObject | undefined>;
}

/** Fetches the objects, in the order of `refs`. One that does not exist, or whose kind does not, is undefined. */
export async function fetchLiveObjects(
  client: KubeClient,
  refs: ObjectRef[],
  discovery = new ApiDiscovery(client),
): Promise<(KubeObject | undefined)[]> {
  const resources = await Promise.all(refs.map((ref) => discovery.resourceInAnyVersion(ref)));
  const collections = new Map<string, ObjectCollection>();
  const foundByRef = refs.map(({ kind, name, namespace = client.namespace }, index) => {
    const resource = resources[index];
    if (!resource) return undefined;
    const path = resourcePath(resource, { namespace });
    const collection = memoize(collections, path, (): ObjectCollection => ({
      resource,
      kind,
      namespace,
      found: new Map(),
    }));
    return collection.found.set(name, undefined);
  });
  await Promise.all([...collections.values()].map((collection) => fetchCollection(client, collection)));
  return refs.map(({ name }, index) => foundByRef[index]?.get(name));
}

async function fetchCollection(client: KubeClient, collection: ObjectCollection): Promise<void> {
  const { resource, namespace, found } = collection;
  if (found.size >= MIN_OBJECTS_TO_LIST && (await fetchByListing(client, collection))) return;
  const missing = [...found].filter(([, object]) => !object);
  await Promise.all(
    missing.map(async ([name]) => found.set(name, await client.get(resourcePath(resource, { namespace, name })))),
  );
}

/** Returns false if listing is not allowed, or if most of the collection is not wanted. */
async function fetchByListing(
  client: KubeClient,
  { resource, kind, namespace, found }: ObjectCollection,
): Promise<boolean> {
  let missing = found.size;
  try {
    for await (const { items, metadata } of fetchPages(client, resourcePath(resource, { namespace }))) {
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

async function* fetchPages(client: KubeClient, path: string, labelSelector?: string): AsyncGenerator<ObjectListPage> {
  let next: string | undefined;
  do {
    const page = await client.call<ObjectListPage>("GET", path, {
      query: { limit: PAGE_LIMIT, continue: next, labelSelector },
    });
    yield page;
    next = page.metadata.continue;
  } while (next);
}

/** Lists a whole collection. The items of a built-in kind come without `apiVersion` and `kind`. */
export async function listObjects(client: KubeClient, path: string, labelSelector?: string): Promise<KubeObject[]> {
  const all: KubeObject[] = [];
  for await (const { items } of fetchPages(client, path, labelSelector)) all.push(...items);
  return all;
}
