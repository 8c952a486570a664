import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { writeAssets } from "../assets/write.ts";
import { applyLocally } from "../flows/local/apply.ts";
import type { LocalApproval } from "../flows/local/approval.ts";
import { selectClusters } from "../flows/local/cli-context.ts";
import { findReadersLeft } from "../flows/local/links.ts";
import { digestOf } from "../lib/digest.ts";
import type { Lock } from "../model/ledger.ts";
import { MAX_REASON_LENGTH } from "../model/override.ts";
import { Problem } from "../model/problem.ts";
import { readersLeftText } from "../report/dependants.ts";
import { exitCode, jsonText, resultJson } from "../report/json.ts";
import { resultText } from "../report/terminal.ts";
import { openLocalLedger, openRemoteLedger, withWorkspace } from "./context.ts";
import { readPartFlags, type PartFlags } from "./part-flags.ts";
import { readPlanFile } from "./plan-file.ts";
import { formatPlansAsText } from "./plan.ts";
import { openPrompt } from "./prompt.ts";
import { printError, hasColour, printOutput } from "./streams.ts";

export interface ApplyFlags extends PartFlags {
  plan?: string;
  yes?: boolean;
  allowDestroy?: boolean;
  allowSkew?: boolean;
  breakGlass?: boolean;
  reason?: string;
  json?: boolean;
}

export function apply(names: string[], flags: ApplyFlags): Promise<number> {
  return withWorkspace(async (workspace) => {
    const { host, repo, root } = workspace;
    const file = flags.plan === undefined ? undefined : await readPlanFile(flags.plan);
    const clusters = selectClusters(
      workspace.clusters,
      names.length > 0 || !file ? names : file.plans.map(({ plan }) => plan.cluster),
      workspace.templates,
    );
    const part = readPartFlags("apply", flags, clusters);
    const reason = readReason(flags);
    const remoteLedger = await openRemoteLedger(repo);
    if (remoteLedger && !flags.breakGlass) {
      throw new Problem({
        what: "These clusters are applied from pull requests.",
        fix: "To apply from here, add `--break-glass`. That is recorded in the ledger, and voids open approvals.",
      });
    }
    if (!remoteLedger && reason)
      printError("The remote has no ledger, so no glass is broken, and the reason is not recorded.\n");
    const head = (await repo.mergeBase("HEAD").catch(() => undefined)) ?? "";

    const prompt = openPrompt(host.signal);
    const approval: LocalApproval = file
      ? { kind: "file", ...file }
      : {
          kind: "first-plan",
          part,
          unattended: flags.yes ?? false,
          async confirm(plan) {
            if (plan.result.result === "no-changes") return true;
            printError(formatPlansAsText([plan], process.stderr));
            return (
              plan.result.result === "changes" && (flags.yes ?? prompt.confirm(`Apply this to ${plan.result.name}?`))
            );
          },
        };
    const context = { ...workspace, ledger: remoteLedger ?? openLocalLedger(repo) };
    const results = await applyLocally(context, clusters, {
      consent: approval,
      allowDestroy: flags.allowDestroy ?? false,
      allowSkew: flags.allowSkew,
      lock: {
        holder: { kind: "person", name: repo.user },
        token: `${MACHINE_ID} ${process.pid} ${randomUUID()}`,
        since: host.clock.now(),
      },
      isDead: isHolderDead,
      breakGlass: remoteLedger && { by: repo.user, reason, committed: head ? await repo.treeAt(head) : undefined },
      head,
      assetStore: {
        parent: process.env.SLIPWAY_ASSETS_DIR || undefined,
        save: (request) => writeAssets({ ...request, disk: host.disk, root }),
      },
    }).finally(() => prompt.close());

    if (flags.json) printOutput(jsonText(resultJson(results)));
    (flags.json ? printError : printOutput)(
      resultText(results, { colour: hasColour(flags.json ? process.stderr : process.stdout) }),
    );
    const readers = await findReadersLeft(context, clusters);
    if (readers.length > 0) printError(readersLeftText(readers));
    return exitCode(results, { detailed: false });
  });
}

function readReason({ reason, breakGlass }: ApplyFlags): string | undefined {
  if (reason === undefined) return undefined;
  if (!breakGlass)
    throw new Problem({ what: "--reason is only for --break-glass.", fix: "Add that flag, or leave the reason out." });
  if (!reason.trim())
    throw new Problem({
      what: "--reason is empty.",
      fix: "Say why this cannot wait for a pull request, or leave it out.",
    });
  return reason.trim().slice(0, MAX_REASON_LENGTH);
}

/** The ledger is as public as the repository, so it does not get the machine's name. */
const MACHINE_ID = digestOf(hostname());

/** Only a process on this machine can be known to have ended. */
function isHolderDead({ token }: Lock): boolean {
  const [machine, pid] = token.split(" ");
  if (machine !== MACHINE_ID) return false;
  try {
    return !process.kill(Number(pid), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
