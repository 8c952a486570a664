import { createServer } from "node:https";
import { dump } from "js-yaml";

export const yaml = (...objects) => objects.map((object) => dump(object, { noRefs: true })).join("---\n");

const object = (apiVersion, kind, name, { namespace, annotations, labels, ...rest } = {}) =>
  JSON.parse(JSON.stringify({ apiVersion, kind, metadata: { name, namespace, annotations, labels }, ...rest }));

export const namespace = (name, more?) => object("v1", "Namespace", name, more);
export const configMap = (name, data, more?) => object("v1", "ConfigMap", name, { data, ...more });
export const secret = (name, stringData, more?) => object("v1", "Secret", name, { stringData, ...more });
export const pod = (name, containers) => object("v1", "Pod", name, { spec: { containers } });
export const builtIn = object;

export function deployment(
  name,
  { containers = [{ name: "app", image: "app:1" }], app = name, spec = {}, ...more } = {},
) {
  const template = { metadata: { labels: { app } }, spec: { containers } };
  return object("apps/v1", "Deployment", name, {
    spec: { selector: { matchLabels: { app } }, template, ...spec },
    ...more,
  });
}

export function job(name, spec = {}) {
  const template = { spec: { restartPolicy: "Never", containers: [{ name: "run", image: "run:1" }] } };
  return object("batch/v1", "Job", name, { spec: { template, ...spec } });
}

/** A kind of the group example.com. With no `fields`, its objects may hold anything. */
export function definition(kind, { fields, group = "example.com", scope = "Namespaced", versions = ["v1"] } = {}) {
  const plural = `${kind.toLowerCase()}s`;
  const open = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const spec = fields
    ? { type: "object", properties: Object.fromEntries(fields.map((f) => [f, { type: "string" }])) }
    : open;
  const schema = { openAPIV3Schema: { type: "object", properties: { spec, status: open } } };
  return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `${plural}.${group}`, {
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: versions.map((name, at) => ({
        name,
        served: true,
        storage: at === 0,
        schema,
        subresources: { status: {} },
      })),
    },
  });
}

export const custom = (kind, name, spec, more?) => object("example.com/v1", kind, name, { spec, ...more });

/** The configuration of a webhook on a loopback port, for one resource. */
export function webhook(kube, port, { resource, group = "example.com", kind = "Validating" }) {
  const hook = {
    name: `${resource}.example.com`,
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    timeoutSeconds: 30,
    clientConfig: { url: `https://127.0.0.1:${port}/`, caBundle: Buffer.from(kube.tls.cert).toString("base64") },
    rules: [{ apiGroups: [group], apiVersions: ["*"], operations: ["CREATE", "UPDATE"], resources: [resource] }],
  };
  return object("admissionregistration.k8s.io/v1", `${kind}WebhookConfiguration`, resource, { webhooks: [hook] });
}

/** Serves admission reviews. `decide(object)` gives the fields of the response that differ from a plain yes. */
export async function serveWebhook(kube, port, decide = () => ({})) {
  const server = createServer(kube.tls, async (incoming, outgoing) => {
    const { apiVersion, kind, request } = JSON.parse(Buffer.concat(await incoming.toArray()).toString());
    const response = { uid: request.uid, allowed: true, ...(await decide(request.object, request)) };
    outgoing.setHeader("content-type", "application/json").end(JSON.stringify({ apiVersion, kind, response }));
  });
  await new Promise((resolve) => server.listen(port, "127.0.0.1", resolve));
  return () => void (server.close(), server.closeAllConnections());
}
