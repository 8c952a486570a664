import { readdirSync } from "node:fs";
import { join } from "node:path";
import { blockLabelOf, parseBlockBody, parseHcl, readLiterals } from "../../lib/hcl/items.ts";
import { lexHcl } from "../../lib/hcl/lexer.ts";
import type { Secrets } from "../../model/secrets.ts";
import { readJsonIfValid, readTextIfExists } from "./files.ts";
import { isRecord, memberOf } from "./json.ts";
import { registerSecretLeaves } from "./register-secrets.ts";

export interface VariableDeclarations {
  /** The sensitive and the ephemeral variables, with the leaves of their defaults. */
  secret: { name: string; defaultValue: unknown }[];
  hasEphemerals: boolean;
  /** Terraform wants `const` variables in every command. */
  hasConstants: boolean;
}

interface DeclaredVariable {
  name: string;
  defaultValue: unknown;
  is(flag: string): boolean;
}

/** Read from the files, since a failed plan may give no JSON, and its errors may quote a secret. */
export function readVariableDeclarations(dir: string): VariableDeclarations {
  const variables: DeclaredVariable[] = [];
  for (const name of readdirSync(dir)) {
    if (/\.(?:tf|tofu)\.json$/.test(name)) variables.push(...readJsonVariables(readJsonIfValid(join(dir, name))));
    if (!/\.(?:tf|tofu)$/.test(name)) continue;
    for (const block of parseHcl(readTextIfExists(join(dir, name)) ?? "")) {
      if (block.name !== "variable") continue;
      const body = new Map(parseBlockBody(block).map((item) => [item.name, item.tokens]));
      variables.push({
        name: blockLabelOf(block),
        defaultValue: readLiterals(body.get("default") ?? []),
        is: (flag) => /^"?true"?$/.test(body.get(flag)?.[1]?.text ?? ""),
      });
    }
  }
  return {
    secret: variables.filter((variable) => variable.is("sensitive") || variable.is("ephemeral")),
    hasEphemerals: variables.some((variable) => variable.is("ephemeral")),
    hasConstants: variables.some((variable) => variable.is("const")),
  };
}

export interface VariableSources {
  dir: string;
  files: string[];
  env: Record<string, string | undefined>;
}

/** Registers as a secret each value that any source gives to a secret variable, whichever of them wins. */
export function registerVariableSecrets(
  { secret }: VariableDeclarations,
  { dir, files, env }: VariableSources,
  secrets: Secrets,
): void {
  if (secret.length === 0) return;
  const automatic = readdirSync(dir).filter((name) => /(?:^terraform|\.auto)\.tfvars(?:\.json)?$/.test(name));
  const given = [...automatic.map((name) => join(dir, name)), ...files].map(readVarFile);
  for (const { name, defaultValue } of secret) {
    const text = env[`TF_VAR_${name}`] ?? "";
    const parts = /^\s*[[{]/.test(text) ? readLiterals(lexHcl(text)) : [];
    registerSecretLeaves([defaultValue, text, parts, given.map((values) => memberOf(values, name))], secrets);
  }
}

function readVarFile(file: string): unknown {
  if (file.endsWith(".json")) return readJsonIfValid(file);
  return Object.fromEntries(
    parseHcl(readTextIfExists(file) ?? "").map(({ name, tokens }) => [name, readLiterals(tokens)]),
  );
}

function readJsonVariables(config: unknown): DeclaredVariable[] {
  return [memberOf(config, "variable")]
    .flat()
    .filter(isRecord)
    .flatMap((blocks) => Object.entries(blocks))
    .map(([name, bodies]) => {
      const [body] = [bodies].flat();
      return { name, defaultValue: memberOf(body, "default"), is: (flag) => memberOf(body, flag) === true };
    });
}
