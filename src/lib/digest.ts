import { hash } from "node:crypto";
import stringify from "safe-stable-stringify";

/** 128 bits of SHA-256, or of an HMAC, in base64url. */
export type Digest = string;

export const DIGEST_LENGTH = 22;

/** JSON with sorted keys, so that equal data gives equal text. */
export function canonical(data: unknown): string {
  return stringify(data) ?? "null";
}

export function digestOf(data: unknown): Digest {
  return hash("sha256", canonical(data), "base64url").slice(0, DIGEST_LENGTH);
}
