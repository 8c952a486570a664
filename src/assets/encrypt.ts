import { createHash } from "node:crypto";
import { digestOf, type Digest } from "../lib/digest.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Finding } from "../model/problem.ts";
import type { Secrets } from "../model/secrets.ts";
import { OUTPUTS_FOLDER, type Asset } from "./asset.ts";
import { isUnguessable } from "./sensitive.ts";

export interface Encryption {
  /** There is at least one valid recipient. */
  possible: boolean;
  refused: Finding[];
  encrypt(asset: Asset): Promise<Uint8Array>;
  /**
   * A digest of the content, its ciphertext and the recipients, to tell when a file must be encrypted again.
   * It goes into the public ledger, so it is `undefined` when it would let a reader test guesses at the content.
   */
  digest(asset: Asset, ciphertext: Uint8Array): Digest | undefined;
}

export interface EncryptionRequest {
  cluster: Cluster;
  assets: Asset[];
  secrets: Secrets;
  /** A secret that is stable between runs, used when there is no `hash-key`. */
  digestKey?: string;
}

export async function prepareEncryption({
  cluster,
  assets,
  secrets,
  digestKey,
}: EncryptionRequest): Promise<Encryption> {
  const needed = cluster.assets.encryptTo.length > 0 && assets.some(({ sensitive }) => sensitive);
  const encrypter = needed ? new (await import("age-encryption")).Encrypter() : undefined;
  const recipients = new Set<string>();
  const refused: Finding[] = [];
  for (const [index, recipient] of encrypter ? cluster.assets.encryptTo.entries() : []) {
    try {
      if (!recipients.has(recipient)) encrypter?.addRecipient(recipient);
      recipients.add(recipient);
    } catch {
      // The message omits the value, because it may be the private key.
      refused.push({
        at: { file: cluster.file, key: "assets.encryptTo" },
        what: `Entry ${index + 1} of encryptTo is not an age recipient, so nothing is encrypted to it.`,
        fix: "Use the public key that age-keygen prints, which starts with age1.",
      });
    }
  }
  // A private key among the outputs is also secret and stable, so it can serve as the key.
  const keyOutput = assets.find(({ path, content }) => path.startsWith(`${OUTPUTS_FOLDER}/`) && isUnguessable(content));
  const key = digestKey ?? (keyOutput && sha256(keyOutput.content));

  return {
    possible: recipients.size > 0,
    refused,
    async encrypt({ path, content }) {
      if (!encrypter || recipients.size === 0) throw new Error(`There is no recipient to encrypt ${path} to.`);
      return encrypter.encrypt(content);
    },
    digest({ content }, ciphertext) {
      const facts = [sha256(content), sha256(ciphertext), [...recipients].sort()];
      if (secrets.keyed) return secrets.hmac(facts);
      if (isUnguessable(content)) return digestOf(facts);
      return key === undefined ? undefined : digestOf([key, facts]);
    },
  };
}

function sha256(content: Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}
