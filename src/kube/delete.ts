import type { KubeClient } from "./client.ts";
import { resourcePath, type ApiResource } from "./discovery.ts";
import { ignoreNotFound } from "./errors.ts";
import type { ObjectRef } from "./object.ts";

/** Starts a background deletion. An object that is gone is no error; one with another uid is a 409. */
export async function deleteObject(
  client: KubeClient,
  resource: ApiResource,
  ref: ObjectRef,
  uid: string | undefined,
): Promise<void> {
  const body = { propagationPolicy: "Background", preconditions: { uid } };
  await client.call("DELETE", resourcePath(resource, ref), { body, mutates: true }).catch(ignoreNotFound);
}
