import { basename } from "node:path";
import { readPlanJson } from "../engines/terraform/plan-json.ts";
import { resultOfPlan } from "../flows/cluster/plan-result.ts";
import { localPlanRecord } from "../flows/local/plan.ts";
import { decodeText } from "../lib/text.ts";
import { listCredentials } from "../model/credential-variables.ts";
import { fingerprintPlan } from "../plan/fingerprint.ts";
import { redactPlan } from "../plan/redact.ts";
import { withRoles } from "../plan/roles.ts";
import { jsonText, resultJson } from "../report/json.ts";
import { buildView } from "../report/view.ts";
import { createSecrets } from "../system/secrets.ts";
import { readFileArgument } from "./plan-file.ts";
import { formatPlansAsMarkdown } from "./plan.ts";
import { printOutput } from "./streams.ts";

/** Needs no repository and no engine. The cluster is named after the file. */
export async function render(file: string, { json }: { json?: boolean }): Promise<number> {
  const bytes = await readFileArgument(file, "Make one with `terraform show -json PLANFILE > plan.json`.");
  const secrets = createSecrets({});
  for (const credential of listCredentials(process.env)) secrets.add(credential);
  const planned = readPlanJson(decodeText(bytes), { secrets, name: file });
  const cluster = basename(file).replace(/(?<=.)\.json$/i, "");
  const stages = [{ ...planned, changes: withRoles(planned.changes), name: "terraform" }];
  const redacted = redactPlan({ cluster, stages, objections: [], warnings: [] }, secrets);
  const plan = fingerprintPlan(redacted, { stages: [] }, secrets);
  const result = resultOfPlan(plan, { protect: [] });
  if (json) printOutput(jsonText(resultJson([result])));
  else
    printOutput(
      formatPlansAsMarkdown([{ result, record: localPlanRecord({ plan, view: buildView(redacted) }, "", 0) }]),
    );
  return 0;
}
