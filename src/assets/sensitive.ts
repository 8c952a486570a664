import type { Secrets } from "../model/secrets.ts";

const SENSITIVE_NAME =
  /\.(?:tfstate(?:\.backup)?|tfplan|key|p12|pfx|jks|keystore|ppk)$|(?:^|[/.])(?:kube|talos)config$/i;
/** zip (which a plan file is), gzip, xz, zstd and bzip2. Their contents cannot be scanned. */
const ARCHIVE = /^(?:504b0304|1f8b|fd377a58|28b52ffd|425a683)/;
const PRIVATE_KEY = /-----BEGIN [A-Z\d ]*PRIVATE KEY|AGE-SECRET-KEY-|PuTTY-User-Key-File/;
const WHOLE_PRIVATE_KEY = /-----BEGIN [A-Z\d ]*PRIVATE KEY-----\s+[\w+/]{60}/;

/** Matches a YAML or JSON key, and its value if one is given. */
function field(key: string, value = ""): RegExp {
  return new RegExp(String.raw`(?<![\w-])(?:${key})["']?\s*:\s*${value && String.raw`["']?(?:${value})(?![\w-])`}`);
}

/** A text that has every field of one of these is that kind of document. */
const SENSITIVE_DOCUMENTS = {
  secret: [field("kind", "Secret|SecretList"), field("data|stringData")],
  kubeconfig: [field("clusters"), field("users"), field("contexts|current-context|server")],
  state: [field("lineage"), field("serial")],
  stateOrPlanAsJson: [field("terraform_version"), field("root_module|resource_changes")],
};

export function isSensitiveFile(path: string, content: Uint8Array, secrets: Secrets): boolean {
  if (SENSITIVE_NAME.test(path) || ARCHIVE.test(Buffer.from(content.subarray(0, 4)).toString("hex"))) return true;
  // Without its zero bytes, UTF-16 reads as plain text.
  return isSensitiveText(Buffer.from(content).toString().replaceAll("\0", ""), secrets);
}

/** `value` is JSON data. */
export function isSensitiveValue(value: unknown, json: string, secrets: Secrets): boolean {
  return [json, ...collectStrings(value)].some((text) => isSensitiveText(text, secrets));
}

/** It holds a private key, so nobody can guess it. */
export function isUnguessable(content: Uint8Array): boolean {
  return listDecodings(Buffer.from(content).toString()).some((text) => WHOLE_PRIVATE_KEY.test(text));
}

function isSensitiveText(text: string, secrets: Secrets): boolean {
  return listDecodings(text).some(
    (decoded) =>
      secrets.foundIn(decoded) ||
      PRIVATE_KEY.test(decoded) ||
      Object.values(SENSITIVE_DOCUMENTS).some((fields) => fields.every((pattern) => pattern.test(decoded))),
  );
}

/** The text as it is, the text with JSON escapes undone, and its base64 runs decoded. */
function listDecodings(text: string): string[] {
  const unescaped = text.replace(/\\(?:u[\da-f]{4}|["\\/nrt])/g, (escape) => JSON.parse(`"${escape}"`) as string);
  const runs = unescaped.split(/[^\w+/-]+/).filter((run) => run.length >= 40);
  const decoded = runs.map((run) => Buffer.from(run, "base64").toString()).join("\n");
  return [...new Set([text, unescaped, decoded])].filter(Boolean);
}

function collectStrings(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(collectStrings) : [];
}
