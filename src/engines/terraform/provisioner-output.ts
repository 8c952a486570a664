import type { Diagnostic } from "../../model/diagnostic.ts";
import { classify } from "../../retry/classify.ts";
import { isProvisionerOutput, printRedacted, type TerraformStage } from "./cli.ts";
import { parseTerraformEvents } from "./diagnostics.ts";

/* A provisioner may print a secret that the apply has just made. Only the state after the apply says which those are. */

const WITHHELD =
  "The provisioners' output is not shown: it may hold new secrets, and there is no saved state to learn them from.";

export function listProvisionerOutput(stdout: string): string[] {
  return parseTerraformEvents(stdout).flatMap((event) => (isProvisionerOutput(event) ? (event["@message"] ?? []) : []));
}

export function printProvisionerOutput(stage: TerraformStage, lines: string[], knowsSecrets: boolean): void {
  if (knowsSecrets) for (const line of lines) printRedacted(stage, line);
  else if (lines.length > 0) stage.context.print(WITHHELD);
}

/** A provisioner's error quotes its command and its output. It keeps the class that this text gave it. */
export function withoutProvisionerOutput(diagnostic: Diagnostic): Diagnostic {
  if (!diagnostic.summary.endsWith("provisioner error")) return diagnostic;
  return { ...diagnostic, class: classify(diagnostic, { on: [], never: [] }), detail: WITHHELD };
}
