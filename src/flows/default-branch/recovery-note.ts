import type { ApplyAuthorization } from "../../gate/authorize-apply.ts";
import type { Host } from "../../model/host.ts";
import type { Pins } from "../../model/plan.ts";
import { scratchDir } from "../../plan/cluster-run.ts";

/** What the post step needs to finish an apply whose process died. It lies in the cluster's scratch folder. */
export interface RecoveryNote extends Pick<ApplyAuthorization, "protection" | "approvedPlans"> {
  root: string;
  commit: string;
  isTeardown?: boolean;
  pins: Record<string, Pins>;
}

function notePath(host: Host, name: string): string {
  return `${scratchDir({ host, cluster: { name }, phase: "apply" })}/note.json`;
}

export function writeRecoveryNote(host: Host, name: string, note: RecoveryNote): Promise<void> {
  return host.disk.write(notePath(host, name), JSON.stringify(note));
}

export async function readRecoveryNote(host: Host, name: string): Promise<RecoveryNote | undefined> {
  const stored = await host.disk.read(notePath(host, name));
  return stored && (JSON.parse(new TextDecoder().decode(stored)) as RecoveryNote);
}
