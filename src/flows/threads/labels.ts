import type { Gate } from "../../model/approval.ts";
import type { Governance } from "../../model/policy.ts";
import type { Finding } from "../../model/problem.ts";
import type { ThreadRecord } from "../../model/thread.ts";
import { gateLabels } from "../../report/commit-status.ts";
import { addOwnLabels, dropOwnLabels } from "../../state/thread.ts";
import type { ActionContext } from "../action-context.ts";
import type { ThreadRef } from "../work.ts";
import { isRejection } from "./rejections.ts";
import { threadRecord } from "./review-context.ts";

/* People and other bots use the same names, so the ledger says which labels are Slipway's to remove. */

interface LabelChange {
  add: string[];
  remove: string[];
  /** Those of `add` that show the gate. The labels that OWNERS names are never removed. */
  own: string[];
}

/** GitHub ignores the case of a label's name. */
const isIn = (labels: string[], label: string) => labels.some((one) => one.toLowerCase() === label.toLowerCase());

/** `own` are the labels that Slipway added. They go even if `threadRef` lacks them: another run may have just added one. */
export function findLabelChange(threadRef: ThreadRef, own: string[], gate: Gate, governance: Governance): LabelChange {
  if (!governance.policy.labels || threadRef.kind === "issue") return { add: [], remove: [], own: [] };
  const files = gate.clusters.flatMap(({ record }) => record.edits.files);
  const ofGate = gateLabels(gate);
  const wanted = [...new Set([...ofGate, ...files.flatMap((file) => governance.ownersOf(file).labels)])];
  const add = wanted.filter((label) => !isIn(threadRef.labels, label));
  const remove = [...new Set(own)].filter((label) => !isIn(wanted, label));
  return { add, remove, own: add.filter((label) => ofGate.includes(label)) };
}

/**
 * A label is recorded before it is added, and forgotten after it is removed, so a run that dies leaves none behind.
 * Gives the labels that need no adding afterwards, and a warning for each that GitHub rejected.
 */
export async function changeLabels(
  { forge, ledger }: ActionContext,
  threadRef: ThreadRef,
  { add, remove, own }: LabelChange,
): Promise<{ labels: string[]; warnings: Finding[] }> {
  const { number, labels } = threadRef;
  const record = (change: (thread: ThreadRecord) => ThreadRecord) =>
    ledger.update(`Label #${number}`, (snapshot) => ({
      write: { threads: [change(threadRecord(threadRef, snapshot))] },
      result: undefined,
    }));
  if (add.length + remove.length === 0) return { labels, warnings: [] };
  // The draft of the comment has usually recorded them already.
  const recorded = threadRecord(threadRef, await ledger.read(Infinity)).labels ?? [];
  if (own.some((label) => !recorded.includes(label))) await record((thread) => addOwnLabels(thread, own));
  let rejected: string[] = [];
  try {
    await forge.label(number, { add, remove });
  } catch (error) {
    if (!isRejection(error, [422])) throw error;
    if (remove.length > 0) await forge.label(number, { add: [], remove });
    rejected = await addOneByOne(forge, number, add);
  }
  if (remove.length > 0) await record((thread) => dropOwnLabels(thread, remove));
  const warnings = rejected.map((label) => ({
    what: `GitHub rejected the label ${JSON.stringify(label)} for #${number}.`,
    fix: "If an OWNERS file names it, shorten or correct it there. Otherwise, take some labels off the pull request.",
  }));
  return { labels: [...labels.filter((label) => !isIn(remove, label)), ...add], warnings };
}

/** One bad label fails the request for all of them. Gives those that GitHub rejects. */
async function addOneByOne(forge: ActionContext["forge"], number: number, labels: string[]): Promise<string[]> {
  const rejected: string[] = [];
  for (const label of labels) {
    try {
      await forge.label(number, { add: [label], remove: [] });
    } catch (error) {
      if (!isRejection(error, [422])) throw error;
      rejected.push(label);
    }
  }
  return rejected;
}
