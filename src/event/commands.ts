import type { PlanPart } from "../model/part.ts";

export interface CommandSpec {
  name: string;
  /** The arguments, without the command's name. */
  usage: string;
  meaning: string;
}

export const COMMANDS = [
  {
    name: "plan",
    usage: "[CLUSTER…] [--replace ADDRESS] [--target ADDRESS] [--stage NAME] [--upgrade]",
    meaning: "Plan again, force a replacement, plan only a part, or re-resolve version ranges",
  },
  {
    name: "approve",
    usage: "[CLUSTER…] [--allow-destroy] [--allow-skew] [--plan ID] [--emergency REASON]",
    meaning: "Approve the plan shown. `cancel` withdraws your approval",
  },
  { name: "lgtm", usage: "[cancel]", meaning: "Give the second review that `requireLgtm` asks for" },
  { name: "hold", usage: "[REASON]", meaning: "Block the gate and the apply" },
  { name: "unhold", usage: "", meaning: "Lift a hold: your own, or anyone's if you are an approver" },
  { name: "ok-to-test", usage: "[SHA]", meaning: "Allow one commit of a fork to be planned" },
  {
    name: "apply",
    usage: "[CLUSTER…] [--skip-after] [--untaint ADDRESS]",
    meaning:
      "Start or resume the apply of a merged pull request or a cluster issue, or where the policy says so, of an open one",
  },
  { name: "retry", usage: "[CLUSTER…] [--skip-after] [--untaint ADDRESS]", meaning: "The same as `apply`" },
  {
    name: "preview",
    usage: "[cancel] [NAME]",
    meaning: "Plan a cluster for this pull request alone, from a template. `cancel` tears it down",
  },
  {
    name: "unlock",
    usage: "CLUSTER",
    meaning: "Clear the locks that a killed run left behind, or else end a reservation",
  },
  {
    name: "freeze",
    usage: "[CLUSTER…] [--for DURATION] REASON",
    meaning: "Start no apply there, or with no cluster named anywhere. It works on any issue or pull request",
  },
  { name: "unfreeze", usage: "[CLUSTER…]", meaning: "End a freeze" },
  {
    name: "status",
    usage: "[CLUSTER…]",
    meaning: "Reply with where each cluster stands. It works on any issue or pull request",
  },
  { name: "help", usage: "", meaning: "List the commands" },
] as const satisfies CommandSpec[];

export type CommandName = (typeof COMMANDS)[number]["name"];

/** These belong to no thread, so they work on any issue or pull request. */
export const ANYWHERE: readonly CommandName[] = ["freeze", "unfreeze", "status"];

export type BotCommand =
  | { kind: "plan"; clusters: string[]; replace: string[]; part?: PlanPart; upgrade: boolean }
  | {
      kind: "approve";
      clusters: string[];
      allowDestroy: boolean;
      allowSkew: boolean;
      plan?: string;
      emergency?: string;
    }
  | { kind: "cancel-approval" }
  | { kind: "lgtm" }
  | { kind: "cancel-lgtm" }
  | { kind: "hold"; reason: string }
  | { kind: "unhold" }
  | { kind: "ok-to-test"; commit?: string }
  | { kind: "apply"; clusters: string[]; skipAfter: boolean; untaint: string[] }
  | { kind: "preview" | "cancel-preview"; template?: string }
  | { kind: "unlock"; cluster: string }
  /** `words` are the clusters and then the reason. Only the clusters' names tell where that begins. */
  | { kind: "freeze"; words: string[]; forMs?: number }
  | { kind: "unfreeze"; clusters: string[] }
  | { kind: "status"; clusters: string[] }
  | { kind: "help" }
  | { kind: "mistyped"; typed: string; meant: string }
  | { kind: "bad-usage"; problem: string; usage: string };

/** Such a command can only block an apply, so it counts even if its comment is deleted before a run reads it. */
export function onlyBlocks({ kind }: BotCommand): boolean {
  return kind === "hold" || kind === "cancel-approval" || kind === "cancel-lgtm";
}
