import type { Blocker } from "../model/approval.ts";
import type { Formatter } from "./formatter.ts";

/** Why a cluster needs manual recovery, and how to recover it. */
export function explainUnlock(blocker: Extract<Blocker, { kind: "needs-unlock" }>, format: Formatter) {
  const { cli, code, command } = format;
  const { why, rescued } = blocker;
  const cluster = `Cluster ${format.name(blocker.cluster)}`;
  const resume = cli ? "apply again" : `comment ${command("unlock", blocker.cluster)}`;
  const [push, unlock] = [code("tofu state push"), code("tofu force-unlock")];
  if (why === "killed") {
    return {
      what: `The apply of ${format.name(blocker.cluster)} was killed, so it may have created objects that are not in the state.`,
      fix: `Import or delete them, ${cli ? `clear the state's lock (${unlock}), ` : ""}then ${resume}.`,
    };
  }
  if (why === "tool") {
    return {
      what: `${cluster} is still locked by an earlier Terraform or Helm run, or its state is not the one expected.`,
      fix: `Check the cluster and its state, ${cli ? `clear the lock (${unlock}, ${code("helm rollback")}), ` : ""}then ${resume}.`,
    };
  }
  const unsaved = `${cluster} has state that could not be saved to its backend.`;
  if (cli && !rescued) {
    return {
      what: `${unsaved} Slipway kept NO copy: the only one is ${code("errored.tfstate")} in the stage's folder, on the machine that applied.`,
      fix: `Upload it with ${push}, and delete it; if it is gone, import what the apply made. Then ${resume}.`,
    };
  }
  if (rescued) {
    return {
      what: `${unsaved} The state was rescued to ${code(rescued)}.`,
      fix: `Decrypt it with ${code("age -d")}, upload it with ${push}, ${cli ? `delete ${code("errored.tfstate")}, ` : ""}then ${resume}.`,
    };
  }
  return {
    what: `${unsaved} It was NOT rescued, so the state is missing what this apply changed, and applying again may create things twice.`,
    fix: `Import or delete each object that the apply made, then ${resume}. Slipway can rescue state only where ${code("assets.encryptTo")} is set.`,
  };
}
