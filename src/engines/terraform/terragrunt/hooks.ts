import { COMPUTED, listHclStrings } from "../../../lib/hcl/values.ts";
import { CHECKOUT } from "../../../lib/terragrunt/paths.ts";
import type { TerragruntStage } from "./stage.ts";

/** The hooks that an apply may run. */
export function listApplyHooks({ unit }: TerragruntStage): string[] {
  return unit.hooks
    .filter(({ commands }) => listHclStrings(commands).some((name) => name === "apply" || name.includes(COMPUTED)))
    .map(({ type, name, execute }) => {
      const line = execute.join(" ").replaceAll(`${CHECKOUT}/`, "").replaceAll(CHECKOUT, ".").replaceAll(COMPUTED, "…");
      return `${type} ${name}: ${line}`;
    });
}
