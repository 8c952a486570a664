import type { Digest } from "../lib/digest.ts";

/** The sensitive values that one cluster's run has met. Whatever contains one, raw or in base64, is sensitive too. */
export interface Secrets {
  add(value: string): void;
  foundIn(text: string): boolean;
  redact(text: string): string;
  /** The HMAC of `canonical(data)`, under `hash-key`, or else under a key that dies with the process. */
  hmac: (data: unknown) => Digest;
  /** There is a `hash-key`, so HMACs may be stored. */
  keyed: boolean;
}
