import { parseBlockBody, parseHcl, readLiterals } from "../../lib/hcl/items.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Secrets } from "../../model/secrets.ts";

/** The settings of OpenTofu's key providers that hold a key or a login. */
const SECRET_SETTING = /^(?:passphrase|token|access_token|secret_key|client_secret|credentials)$/;

/** `text` is `TF_ENCRYPTION`, in HCL or JSON. Its name does not mark it as a secret, and a command may print a part of it. */
export function registerEncryptionSecrets(text: string, secrets: Secrets): void {
  const register = (name: string, value: unknown) => {
    if (SECRET_SETTING.test(name) && typeof value === "string" && !value.startsWith("${")) secrets.add(value);
    return value;
  };
  if (text.trimStart().startsWith("{")) return void unlessThrown(() => JSON.parse(text, register) as unknown);
  for (const { name, tokens } of parseHcl(text).flatMap(parseBlockBody))
    for (const literal of readLiterals(tokens)) register(name, literal);
}
