import { Discovery, pathOf, type Resource } from "../../kube/discovery.ts";
import { unhurried, type Client } from "../../kube/client.ts";
import { Failure, KubeError } from "../../kube/failure.ts";
import { readLive } from "../../kube/live.ts";
import type { KubeObject } from "../../kube/object.ts";
import { poll } from "../../retry/poll.ts";
import { systemClock } from "../../system/clock.ts";
import type { Declared } from "./declared.ts";
import type { Visit } from "./site.ts";
import { sendApply, type Step } from "./step.ts";
import { capped, MISSING } from "./validate.ts";

/** How long the API server is given to notice a definition or an object that was only just applied. */
const CATCH_UP_MS = 10_000;
const KUBECTL = /^(?:kubectl(?:-client-side-apply|-create|-last-applied)?|before-first-apply)$/;

function catchingUp<T>({ signal }: Client, ask: () => Promise<T>, done: (answer: T) => boolean): Promise<T> {
  return poll({ clock: systemClock, signal, forMs: CATCH_UP_MS, longestMs: 1000 }, ask, done);
}

/** Applies a step's object, and gives it as it is then. */
export async function put(visit: Visit, step: Step, declared: Declared): Promise<KubeObject> {
  const { client } = visit;
  const resource = declared.resource ?? (await newResource(visit, declared));
  const exists = step.change.action === "update" || step.change.action === "import";
  const options = { force: step.force, uid: exists ? step.live?.metadata.uid : undefined };
  const send = () => sendApply(client, resource, declared, options).catch(asAnswer);
  const tooEarly = ({ message, status }: KubeError) =>
    !/webhook/.test(message) && (status === 404 || MISSING.test(message) || /not declared in schema/.test(message));

  const answer = await (step.unvalidated
    ? catchingUp(client, send, (one) => !(one instanceof KubeError && tooEarly(one)))
    : send());
  if (!(answer instanceof KubeError)) return exists ? relieveKubectl(client, resource, answer) : answer;
  if (answer.status !== 409 && !/metadata\.uid/.test(answer.message)) throw answer;
  throw new Failure([
    { summary: "Somebody else changed it after the plan.", detail: answer.message, class: "transient" },
  ]);
}

function asAnswer(error: unknown): KubeError {
  if (error instanceof KubeError) return error;
  throw error;
}

/** A kind that the cluster did not serve at the time of the plan. */
async function newResource({ client, discovery }: Visit, { ref }: Declared): Promise<Resource> {
  const resource =
    (await discovery.resource(ref)) ?? (await catchingUp(client, () => new Discovery(client).resource(ref), Boolean));
  if (resource) return resource;
  throw new Failure([
    { summary: `The cluster does not serve ${ref.kind} in ${ref.apiVersion} yet.`, class: "transient" },
  ]);
}

/** While an earlier `kubectl apply` still has a share in a field, taking it out of the manifest would not remove it. */
async function relieveKubectl(client: Client, resource: Resource, object: KubeObject): Promise<KubeObject> {
  const removals = (object.metadata.managedFields ?? []).flatMap(({ manager = "", subresource }, index) => {
    const path = `/metadata/managedFields/${index}`;
    const patch = [
      { op: "test", path: `${path}/manager`, value: manager },
      { op: "remove", path },
    ];
    return KUBECTL.test(manager) && !subresource ? [patch] : [];
  });
  if (removals.length === 0) return object;
  const call = { body: removals.reverse().flat(), type: "application/json-patch+json", mutates: true };
  const answer = await client.call<KubeObject>("PATCH", pathOf(resource, object.metadata), call).catch(asAnswer);
  // The change itself is made, and the object's next update tries this again.
  return answer instanceof KubeError ? object : answer;
}

/** Asks for the deletion of the very object that was planned. */
export async function remove({ client, discovery }: Visit, { ref, live }: Step): Promise<void> {
  const resource = await discovery.inAnyVersion(ref);
  if (!resource || live?.metadata.deletionTimestamp) return;
  const body = { propagationPolicy: "Background", preconditions: { uid: live?.metadata.uid } };
  const answer = await client.call("DELETE", pathOf(resource, ref), { body, mutates: true }).catch(asAnswer);
  const gone = (error: KubeError) => error.status === 404 || (error.status === 409 && /UID/.test(error.message));
  if (answer instanceof KubeError && !gone(answer)) throw answer;
}

/** Waits until the objects are gone. It looks once even after an abort, so that what is gone is reported so. */
export async function awaitGone({ client }: Visit, steps: Step[], onGone: (step: Step) => void): Promise<void> {
  let left: { step: Step; now?: KubeObject }[] = steps.map((step) => ({ step }));
  const look = async () => {
    const refs = left.map(({ step }) => step.ref);
    const objects = await readLive(unhurried(client), refs);
    left = left.flatMap(({ step }, index) => {
      const now = objects[index];
      if (now && now.metadata.uid === step.live?.metadata.uid) return [{ step, now }];
      onGone(step);
      return [];
    });
  };
  await poll({ clock: systemClock, signal: client.signal, firstMs: 50 }, look, () => left.length === 0);
  if (left.length === 0) return;
  const diagnostics = left.map(({ step: { change }, now }) => {
    const finalizers = now?.metadata.finalizers?.join(", ");
    const summary = `${change.address} is still being deleted${finalizers ? `: it waits for ${finalizers}` : ""}.`;
    return { summary, address: change.address, class: "timeout" as const };
  });
  throw new Failure(capped(diagnostics));
}
