import { stripVTControlCharacters } from "node:util";
import type { Redactor } from "../model/secrets.ts";
import type { KubeClient } from "./client.ts";
import type { ContainerStatus } from "./containers.ts";
import { toDiagnostics } from "./errors.ts";
import { itemsAt, numberAt, textAt, type JsonMap } from "./json.ts";
import type { KubeObject } from "./object.ts";
import { loadPodRedactor } from "./pod-secrets.ts";

const MAX_EVENTS = 5;
const MAX_LOG_LINES = 15;
const MAX_LINE_LENGTH = 240;
const MAX_LOG_BYTES = 256 * 1024;

/** The object's latest events and, for a pod's container, its last log lines. It says what it could not read. */
export async function gatherEvidence(
  client: KubeClient,
  object: KubeObject,
  container: ContainerStatus | undefined,
  secrets: Redactor,
): Promise<string> {
  const unreadable = (what: string) => (error: unknown) => [
    clip(secrets.redact(`${what}: ${toDiagnostics(error)[0]?.summary}`)),
  ];
  const loading = container ? loadPodRedactor(client, object, secrets) : Promise.resolve(secrets.redact);
  const hasRun = container && (container.lastExit ?? !container.waiting);
  const [events, log] = await Promise.all([
    loading
      .catch(() => undefined)
      .then((redact) => readEvents(client, object, redact ?? secrets.redact, Boolean(redact)))
      .catch(unreadable("The events cannot be read")),
    hasRun
      ? loading.then(
          (redact) => readLog(client, object, container, redact).catch(unreadable("The log cannot be read")),
          unreadable("The log is left out, as the pod's Secrets cannot be read to redact it"),
        )
      : [],
  ]);
  return [...events, ...log].join("\n");
}

/** Cuts the middle out, as an error ends in its cause. Call it after redaction, so that no cut leaves half of a secret. */
export function clip(line: string, length = MAX_LINE_LENGTH): string {
  const plain = line
    .replace(/\t/g, "  ")
    .replace(/\p{Cc}+/gu, " ")
    .trimEnd();
  if (plain.length <= length) return plain;
  return `${plain.slice(0, length / 2)}…${plain.slice(1 - length / 2)}`.replace(/\p{Cs}/gu, "");
}

/** `knowsSecrets`: without that, the output of a probe or a lifecycle hook is left out. */
async function readEvents(
  client: KubeClient,
  { metadata: { namespace = "default", name, uid } }: KubeObject,
  redact: (text: string) => string,
  knowsSecrets: boolean,
): Promise<string[]> {
  const query = { fieldSelector: `involvedObject.name=${name}`, limit: "500" };
  const listed = itemsAt(await client.call("GET", `/api/v1/namespaces/${namespace}/events`, { query }), "items");
  const timeOf = (event: JsonMap) =>
    textAt(event, "series.lastObservedTime") ?? textAt(event, "lastTimestamp") ?? textAt(event, "eventTime") ?? "";
  const all = listed
    .filter((event) => (textAt(event, "involvedObject.uid") ?? uid) === uid)
    .sort((a, b) => timeOf(a).localeCompare(timeOf(b)));
  const warnings = all.filter(({ type }) => type === "Warning");
  const lines = (warnings.length > 0 ? warnings : all).slice(-MAX_EVENTS).map((event) => {
    const [reason = "", message] = [textAt(event, "reason"), textAt(event, "message")];
    const count = numberAt(event, "series.count") ?? numberAt(event, "count") ?? 1;
    const isShown = message && (knowsSecrets || !/^(?:Unhealthy|ProbeWarning|Failed\w+Hook)$/.test(reason));
    return `  ${clip(redactPlain(`${reason}${count > 1 ? ` (${count} times)` : ""}${isShown ? `: ${message}` : ""}`, redact))}`;
  });
  return lines.length > 0 ? [`Events of ${name}:`, ...lines] : [];
}

async function readLog(
  client: KubeClient,
  { metadata: { namespace, name } }: KubeObject,
  container: ContainerStatus,
  redact: (text: string) => string,
): Promise<string[]> {
  // The kubelet gives the last run of a container that is down. One that runs again has not said yet why it ends.
  const previous = container.lastExit && container.startedAt ? "true" : undefined;
  const query = { container: container.name, previous, tailLines: `${MAX_LOG_LINES}`, limitBytes: `${MAX_LOG_BYTES}` };
  const log = await client.call<string>("GET", `/api/v1/namespaces/${namespace}/pods/${name}/log`, {
    query,
    raw: true,
  });
  const whole = Buffer.byteLength(log) < MAX_LOG_BYTES ? log : `${log.slice(0, log.lastIndexOf("\n") + 1)}(too long)`;
  const quote = (title: string, text: string, count: number) => {
    const lines = redactPlain(text, redact)
      .split(/[\r\n]+/)
      .filter((line) => line.trim());
    return lines.length > 0 ? [title, ...lines.slice(-count).map((line) => `  | ${clip(line)}`)] : [];
  };
  return [
    ...quote(`Termination message of ${container.name}:`, container.lastExit?.message ?? "", 3),
    ...quote(`Last log lines of ${container.name}:`, whole, MAX_LOG_LINES),
  ];
}

/** Colours can stand within a secret. */
function redactPlain(text: string, redact: (text: string) => string): string {
  return redact(stripVTControlCharacters(text));
}
