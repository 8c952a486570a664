import { readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { SecureContext } from "node:tls";
import { memoize } from "../lib/memoize.ts";
import { unlessThrown } from "../lib/unless-thrown.ts";

type CertificateEnv = Readonly<Record<string, string | undefined>>;

/** Where Debian, Red Hat, SUSE, and Alpine and macOS keep the authorities that the machine trusts. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** Node's own authorities and the machine's. Node alone would not trust a private CA that the runner and git do. */
export function trustedCertificates(env: CertificateEnv): string[] {
  const read = (file: string | undefined) => (file && unlessThrown(() => readFileSync(file, "utf8"))) || [];
  const [system = []] = SYSTEM_BUNDLES.flatMap(read);
  const inFolders = (env.SSL_CERT_DIR?.split(delimiter) ?? []).flatMap((dir) =>
    (unlessThrown(() => readdirSync(dir)) ?? []).map((name) => join(dir, name)),
  );
  const named = [env.SSL_CERT_FILE, ...inFolders, env.NODE_EXTRA_CA_CERTS].flatMap(read);
  return [...new Set([process.getBuiltinModule("node:tls").rootCertificates, system, named].flat())];
}

const secureContexts = new Map<string, SecureContext>();

/** For a connection to `url`. Parsing the certificates takes as long as a round trip, so all clients share the result. */
export function tlsOptions({ protocol }: URL, env: CertificateEnv): { secureContext?: SecureContext } {
  if (protocol !== "https:") return {};
  const sources = JSON.stringify([env.SSL_CERT_FILE, env.SSL_CERT_DIR, env.NODE_EXTRA_CA_CERTS]);
  const create = () => process.getBuiltinModule("node:tls").createSecureContext({ ca: trustedCertificates(env) });
  return { secureContext: memoize(secureContexts, sources, create) };
}
