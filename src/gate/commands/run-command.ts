import { onlyBlocks, type BotCommand } from "../../event/commands.ts";
import { hasBeforeMergeRules } from "../../spec/rules.ts";
import { addHold } from "../../state/thread.ts";
import { runApplyOnOpenPull } from "./apply-on-open-pull.ts";
import { runApprove } from "./approve.ts";
import { runApplyCommand, runPlanCommand, runUnlock } from "./cluster-commands.ts";
import {
  refuseCommand,
  resolveName,
  type CommandContext,
  type CommandOrigin,
  type CommandResult,
} from "./command-context.ts";
import { runCancelPreview, runPreview } from "./preview-commands.ts";
import { runEmergency } from "./reserve-commands.ts";
import { runCancel, runLgtm, runOkToTest, runUnhold } from "./review-commands.ts";

/** Runs one command of a person with write access. It is pure: the caller stores the result. */
export function runCommand(command: BotCommand, origin: CommandOrigin, context: CommandContext): CommandResult {
  const { thread, state, snapshot } = context;
  if (command.kind === "help") return {};
  if (command.kind === "mistyped" || command.kind === "bad-usage") return refuseCommand(command);
  // A closed pull request can be reopened, so a hold or a cancelled approval must still be recorded there.
  if (state === "closed" && !onlyBlocks(command)) return refuseCommand({ kind: "closed" });

  switch (command.kind) {
    // These belong to no thread, and never get here.
    case "freeze":
    case "unfreeze":
    case "status":
      return {};
    case "approve":
      return (command.emergency === undefined ? runApprove : runEmergency)({ ...command, ...origin }, context);
    case "cancel-approval":
      return runCancel("approval", origin, context);
    case "lgtm":
      return runLgtm(origin, context);
    case "cancel-lgtm":
      return runCancel("lgtm", origin, context);
    case "hold":
      return { thread: addHold(thread, { ...origin, reason: command.reason }) };
    case "unhold":
      return runUnhold(origin, context);
    case "ok-to-test":
      return runOkToTest(command.commit, origin, context);
    case "plan":
      return runPlanCommand(command, origin, context);
    case "apply":
      return (state === "open" ? runApplyOnOpenPull : runApplyCommand)(command, origin, context);
    case "preview":
      return runPreview(command.template, origin, context);
    case "cancel-preview":
      return runCancelPreview(command.template, origin, context);
    case "unlock": {
      const record = snapshot.cluster(resolveName(snapshot.clusterNames(), command.cluster));
      if (state !== "open" || record?.reservation) return runUnlock(command.cluster, origin, context);
      return hasBeforeMergeRules(context.approverContext.governance.policy)
        ? refuseCommand({ kind: "not-reserved", cluster: command.cluster })
        : refuseCommand({ kind: "not-merged" });
    }
  }
}
