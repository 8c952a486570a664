import { mergeSpans, splitAround, type Span } from "../lib/spans.ts";
import { listCredentials, listCredentialsWithin } from "../model/credential-variables.ts";
import { REDACTED, type Redactor } from "../model/secrets.ts";
import { createSecrets } from "../system/secrets.ts";
import type { KubeClient } from "./client.ts";
import { fieldAt, isJsonMap, itemsAt, textAt, type JsonMap } from "./json.ts";
import type { KubeObject } from "./object.ts";

/** A pod may have got these from anywhere. The group, if there is one, is the secret. */
const CREDENTIAL_SHAPES = [
  /\beyJ[\w-]{8,1000}\.[\w-]{8,}\.[\w-]*/dg,
  /:\/\/[^\s/:@]*:([^\s/]+)@/dg,
  /\b(?:Bearer|Authorization"?: "?Basic) ([\w.~+/=-]{8,})/dgi,
  /(?:passw(?:or)?d|secret|token|(?:api|access)[_-]?key)(?:=|": ?)("[^"]*"|[^\s,;&]+)/dgi,
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*/dg,
];

/**
 * Gives what redacts a pod's own words. A pod also knows Secrets that were never in git, so this reads each that it
 * refers to, and throws if it cannot. They stay out of the run's secrets, where they would change its later plans.
 */
export async function loadPodRedactor(
  client: KubeClient,
  pod: KubeObject,
  known: Redactor,
): Promise<(text: string) => string> {
  const containers = [...itemsAt(pod, "spec.initContainers"), ...itemsAt(pod, "spec.containers")];
  const variables = containers.flatMap((container) => itemsAt(container, "env"));
  const volumes = itemsAt(pod, "spec.volumes");
  const names = [
    ...variables.map((variable) => textAt(variable, "valueFrom.secretKeyRef.name")),
    ...containers.flatMap((container) => itemsAt(container, "envFrom")).map((one) => textAt(one, "secretRef.name")),
    ...volumes.map((volume) => textAt(volume, "secret.secretName")),
    ...volumes.flatMap((volume) => itemsAt(volume, "projected.sources")).map((one) => textAt(one, "secret.name")),
  ];
  const fetchSecret = (name: string) =>
    client.get(`/api/v1/namespaces/${pod.metadata.namespace}/secrets/${encodeURIComponent(name)}`);
  const found = await Promise.all([...new Set(names)].flatMap((name) => (name ? [fetchSecret(name)] : [])));

  const own = createSecrets();
  const values = [
    ...found.flatMap(decodeValues).flatMap((value) => [value, ...listCredentialsWithin(value)]),
    ...variables.flatMap((one) => listCredentials({ [String(one.name)]: textAt(one, "value") })),
  ];
  for (const value of values) own.add(value);
  return (text) =>
    splitAround(text, mergeSpans([...known.find(text), ...own.find(text), ...findByShape(text)])).join(REDACTED);
}

function decodeValues(secret: JsonMap | undefined): string[] {
  const data = fieldAt(secret, "data");
  return Object.values(isJsonMap(data) ? data : {}).map((value) => Buffer.from(String(value), "base64").toString());
}

function findByShape(text: string): Span[] {
  const matches = CREDENTIAL_SHAPES.flatMap((shape) => [...text.matchAll(shape)]);
  return matches.flatMap(({ indices }) => indices?.slice(-1).filter((span) => span !== undefined) ?? []);
}
