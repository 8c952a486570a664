import { createHmac, randomBytes } from "node:crypto";
import { canonical, DIGEST_LENGTH } from "../lib/digest.ts";
import { mergeSpans, splitAround } from "../lib/spans.ts";
import { REDACTED, type Redactor, type Secrets } from "../model/secrets.ts";
import { SecretFinder } from "./secret-finder.ts";
import { MIN_SECRET_LENGTH } from "./substring-index.ts";

const MIN_LINE_LENGTH = 8;
const TRIVIAL = /^(?:true|false|null|none|default|enabled|disabled|[\s*]*)$/i;
/** Lines that every key or kubeconfig has. */
const BOILERPLATE =
  /^(?:-----[A-Z\d ]+-----|(?:- )?"?[\w.-]+"?(?::| =)\s*[[{|>-]*|(?:apiVersion|kind): \S+|[\s\p{P}]*)$/u;

export interface SecretsOptions {
  hashKey?: string;
  /** Called with each new secret, a line at a time, so that the runner can mask it too. */
  onAdd?: (value: string) => void;
}

export function createSecrets({ hashKey, onAdd }: SecretsOptions = {}): Secrets {
  let key: string | Buffer | undefined = hashKey;
  const added = new Set<string>();
  const [secrets, settings] = [new SecretFinder(), new SecretFinder()];
  const redactorOf = (...finders: SecretFinder[]): Redactor => {
    const find = (text: string) => mergeSpans(finders.flatMap((finder) => finder.find(text)));
    return {
      find,
      foundIn: (text) => finders.some((finder) => finder.find(text).length > 0),
      redact: (text) => splitAround(text, find(text)).join(REDACTED),
      hmac: (data) =>
        createHmac("sha256", (key ||= randomBytes(32)))
          .update(canonical(data))
          .digest("base64url")
          .slice(0, DIGEST_LENGTH),
      keyed: Boolean(hashKey),
    };
  };
  return {
    ...redactorOf(secrets),
    withSettings: redactorOf(secrets, settings),
    add(value) {
      for (const part of splitSecret(value)) {
        if (added.has(part)) continue;
        added.add(part);
        secrets.add(part);
        if (!/[\r\n]/.test(part)) onAdd?.(part);
      }
    },
    addSetting(value) {
      for (const part of splitSecret(value)) settings.add(part);
    },
  };
}

/** The value, and each of its lines that is secret by itself. */
function splitSecret(value: string): string[] {
  const whole = value.trim();
  if (whole.length < MIN_SECRET_LENGTH || TRIVIAL.test(whole)) return [];
  const lines = whole.split(/[\r\n]+/).map((line) => line.trim());
  return [whole, ...lines.filter((line) => line.length >= MIN_LINE_LENGTH && !BOILERPLATE.test(line))];
}
