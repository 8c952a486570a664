import { createPrivateKey } from "node:crypto";
import { unlessThrown } from "../lib/unless-thrown.ts";

const PEM = /-----BEGIN ([A-Z\d ]+)-----([^]*?)-----END \1-----/;

export interface AppKey {
  /** As PKCS#8. */
  pem: string;
  /** The key as it was given, and its lines in each format. Whatever holds one of these holds a part of the key. */
  secrets: string[];
}

/**
 * Reads a GitHub App's private key, in the shapes that a secret store leaves it in: PKCS#1 or PKCS#8, with line breaks
 * that are CRLF, escaped or turned into spaces, or all in base64. `fault` follows the input's name, and quotes none of it.
 */
export function readAppKey(given: string): AppKey | { fault: string } {
  const text = given.includes("-----") ? given : Buffer.from(given, "base64").toString();
  const [, label, inside = ""] = PEM.exec(text) ?? [];
  if (!label) return { fault: text.includes("-----BEGIN") ? "is only the beginning of a key" : "is not a private key" };
  if (!label.endsWith("PRIVATE KEY")) return { fault: "is a public key or a certificate, not a private key" };
  if (label.includes("ENCRYPTED") || inside.includes("ENCRYPTED")) return { fault: "is encrypted with a passphrase" };
  if (label.includes("OPENSSH")) return { fault: "is an SSH key, not a GitHub App's" };

  const lines = inside.replace(/\\+[nr]|\s/g, "").match(/.{1,64}/g) ?? [];
  const key = unlessThrown(() =>
    createPrivateKey(`-----BEGIN ${label}-----\n${lines.join("\n")}\n-----END ${label}-----\n`),
  );
  if (!key) return { fault: "is a damaged key" };
  if (key.asymmetricKeyType !== "rsa") return { fault: "is not an RSA key, as a GitHub App's is" };
  const format = (type: "pkcs1" | "pkcs8") => key.export({ type, format: "pem" }).toString();
  const pem = format("pkcs8");
  const fullLines = `${format("pkcs1")}${pem}`.split("\n").filter((line) => line.length === 64);
  return { pem, secrets: [given, ...fullLines] };
}
