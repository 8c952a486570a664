// Loading the action takes as long as two round trips, so the first requests of a plan are sent before that.
import { parseTrigger } from "../event/trigger.ts";
import { readWorkflowJob } from "../github/runner.ts";
import { unlessThrown } from "../lib/unless-thrown.ts";
import { LEDGER_BRANCH } from "../model/branches.ts";
import type { Clock } from "../model/clock.ts";
import { readJobInputs } from "./job-inputs.ts";
import { openJobRemote, type JobRemote } from "./job-remote.ts";

/** Loading blocks this process, and with it any request that has not left. It waits no longer than this for one. */
const SENDING_MS = 40;
/** Loading takes a fraction of this. After a longer stall, the question is asked again. */
const USABLE_MS = 2000;

export interface EarlyFetch {
  opened: JobRemote;
  /** The requests for the tips and for the pull request's head have left, or are not worth waiting for. */
  commitsAsked(): Promise<void>;
  /** The same for those that follow from their answers: for the ledger, and for the tip's files. */
  filesAsked(): Promise<void>;
}

/** What fails here fails again where it is needed, and is reported there. */
const ignore = () => undefined;

/** Begins what `startFetching` of the flows will ask for. Nothing for any other event than a pull request's. */
export function fetchEarly(): EarlyFetch | undefined {
  return unlessThrown(() => {
    const job = readWorkflowJob(process.env);
    const inputs = readJobInputs(job);
    const { event, defaultBranch } = job;
    const routesEvent = ["auto", "route"].includes(inputs.mode) && inputs.resume === undefined;
    if (defaultBranch === undefined || !routesEvent) return undefined;
    const trigger = parseTrigger(event.name, event.payload, defaultBranch);
    if (trigger.kind !== "pull" || !trigger.head) return undefined;

    let sent = 0;
    let onSent: (() => void) | undefined;
    const opened = openJobRemote(job, inputs, () => {
      sent++;
      onSent?.();
    });
    // The timer must keep Node alive, because every request may have failed or ended by then.
    const whenSent = (count: number) =>
      new Promise<void>((resolve) => {
        opened.remote.clock.after(SENDING_MS, resolve);
        onSent = () => {
          if (sent >= count) resolve();
        };
        onSent();
      });
    return {
      opened: fetchAhead(opened, defaultBranch, trigger.head),
      commitsAsked: () => whenSent(2),
      filesAsked: () => whenSent(4),
    };
  });
}

/** Gives the same adapters, but the first question for each of the two tips has been asked already. */
export function fetchAhead(opened: JobRemote, branch: string, head: string): JobRemote {
  const { repo, ledgerRemote, remote } = opened;
  const { transport } = ledgerRemote;
  repo.fetchCommit(head).catch(ignore);
  const fetchingTip = repo.tip(branch);
  fetchingTip.then(async (commit) => commit && repo.tree(commit)).catch(ignore);
  const takeTip = keepAnswer(branch, fetchingTip, remote.clock);
  const takeLedger = keepAnswer(LEDGER_BRANCH, transport.fetchBranch(LEDGER_BRANCH, true), remote.clock);
  return {
    ...opened,
    repo: { ...repo, tip: (name) => takeTip(name) ?? repo.tip(name) },
    ledgerRemote: {
      ...ledgerRemote,
      transport: {
        ...transport,
        fetchBranch: (name, shallow) => takeLedger(name) ?? transport.fetchBranch(name, shallow),
      },
    },
  };
}

/** The first question about `branch` gets this answer, or its error, and no later one does. */
function keepAnswer<T>(branch: string, answer: Promise<T>, clock: Clock): (name: string) => Promise<T> | undefined {
  answer.catch(ignore);
  const askedAt = clock.now();
  let isTaken = false;
  return (name) => {
    if (name !== branch || isTaken) return undefined;
    isTaken = true;
    return clock.now() - askedAt < USABLE_MS ? answer : undefined;
  };
}
