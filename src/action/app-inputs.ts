import { readAppKey, type AppKey } from "../github/app-key.ts";
import type { Finding } from "../model/problem.ts";

/** An App ID, or a client ID. */
const APP_ID = /^(?:\d{1,15}|Iv[\w.]{1,40})$/;
const KEY_FIX =
  'Store the whole .pem file from "Generate a private key" in the App\'s settings as a secret, and pass that secret.';

export interface AppInputs {
  id: string;
  key: AppKey;
}

/** No finding quotes a value: the two inputs may have been swapped. */
export function readAppInputs(
  id: string | undefined,
  privateKey: string | undefined,
  withoutSecrets: boolean,
): { app?: AppInputs; findings: Finding[] } {
  // Where GitHub withholds secrets, a missing key is no mistake, and the run makes do with the job's token.
  if (!privateKey && (!id || withoutSecrets)) return { findings: [] };
  const findings: Finding[] = [];
  if (!id || !APP_ID.test(id)) {
    findings.push({
      what: `The input app-id is ${id ? "not a GitHub App's ID" : "empty, although app-private-key is set"}.`,
      fix: "Give it the App ID or the client ID from the App's settings, and check the name of its variable.",
    });
  }
  const key = privateKey ? readAppKey(privateKey) : undefined;
  if (!key) {
    findings.push({
      what: "The input app-private-key is empty, although app-id is set.",
      fix: "Pass the secret that holds the App's key. Check its name, and that this job's environment has it.",
    });
  } else if ("fault" in key) findings.push({ what: `The input app-private-key ${key.fault}.`, fix: KEY_FIX });
  else if (id && findings.length === 0) return { app: { id, key }, findings };
  return { findings };
}
