import type { Digest } from "../lib/digest.ts";
import type { Span } from "../lib/spans.ts";

/** What a text shows in place of a secret. */
export const REDACTED = "***";

/** Finds and hides secrets, raw or encoded. */
export interface Redactor {
  /** In order, with overlapping secrets as one span, so that no tail of one is left showing. */
  find: (text: string) => Span[];
  foundIn: (text: string) => boolean;
  redact: (text: string) => string;
  /** The HMAC of `canonical(data)`, under `hash-key`, or else under a key that dies with the process. */
  hmac: (data: unknown) => Digest;
  /** There is a `hash-key`, so HMACs may be stored. */
  keyed: boolean;
}

/** The sensitive values that one cluster's run has met. */
export interface Secrets extends Redactor {
  add(value: string): void;
  /** A value that `setup` exported and that is no secret, such as a region. Only `withSettings` finds it. */
  addSetting(value: string): void;
  /** Hides all that `setup` exported, as the first release did. What that release stored is compared in this way. */
  withSettings: Redactor;
}
