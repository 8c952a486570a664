import { readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import tls from "node:tls";
import { unlessThrown } from "../lib/unless-thrown.ts";

/** Where Debian, Red Hat, SUSE, and Alpine and macOS keep the authorities that the machine trusts. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** Node's own authorities and the machine's. Node alone would not trust a private CA that the runner and git do. */
export function trustedCertificates(env: Readonly<Record<string, string | undefined>>): string[] {
  const read = (file: string | undefined) => (file && unlessThrown(() => readFileSync(file, "utf8"))) || [];
  const [system = []] = SYSTEM_BUNDLES.flatMap(read);
  const inFolders = (env.SSL_CERT_DIR?.split(delimiter) ?? []).flatMap((dir) =>
    (unlessThrown(() => readdirSync(dir)) ?? []).map((name) => join(dir, name)),
  );
  const named = [env.SSL_CERT_FILE, ...inFolders, env.NODE_EXTRA_CA_CERTS].flatMap(read);
  return [...new Set([tls.rootCertificates, system, named].flat())];
}
