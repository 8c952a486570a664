import { isDeepStrictEqual } from "node:util";
import { ABSENT, UNKNOWN, valueOf } from "../../../src/model/value.ts";

/** By name. A value that is known only after the apply is `undefined`. */
export type Outputs = Record<string, { value: unknown; sensitive: boolean }>;

/** An `output` block for `root`'s `more`. The value is JSON, `var.NAME`, a remote state's output, or a resource's attribute. */
export function output(name: string, value: string, sensitive = false): string {
  return `output "${name}" {\n  value = ${value}\n  sensitive = ${sensitive}\n}\n`;
}

/** A block that reads the state of the cluster that `clusterFiles` has named so. */
export function remoteState(name: string): string {
  return `data "terraform_remote_state" "${name}" {\n  backend = "local"\n  config = { path = "/states/${name}.tfstate" }\n}\n`;
}

export function declaredOutputs(text: string, evaluate: (expression: string) => unknown): Outputs {
  const blocks = [...text.matchAll(/^output "(\w+)" \{\n {2}value = (.*)\n {2}sensitive = (\w+)/gm)];
  return Object.fromEntries(
    blocks.map(([, name, value, sensitive]) => [name, { value: evaluate(value), sensitive: sensitive === "true" }]),
  );
}

/** The `outputs` and `outputValues` of a plan. */
export function planOutputs(stored: Outputs, wanted: Outputs, hmac: (data: unknown) => string) {
  const shown = (one?: Outputs[string]) => {
    if (one?.value === undefined) return one ? UNKNOWN : ABSENT;
    return one.sensitive ? { kind: "secret", hmac: hmac(one.value) } : valueOf(one.value);
  };
  const outputs = Object.keys({ ...stored, ...wanted })
    .filter((name) => !isDeepStrictEqual(stored[name], wanted[name]))
    .map((name) => ({ path: [name], before: shown(stored[name]), after: shown(wanted[name]), forces: false }));
  const known = Object.entries(wanted).filter(([, { value }]) => value !== undefined);
  return { outputs, outputValues: Object.fromEntries(known) };
}
