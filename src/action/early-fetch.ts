// Loading the action takes as long as two round trips, so the first requests of a plan are sent before that.
import { findPlannedHead } from "../event/planned-head.ts";
import { readWorkflowJob, type WorkflowJob } from "../github/runner.ts";
import { unlessThrown } from "../lib/unless-thrown.ts";
import { LEDGER_BRANCH } from "../model/branches.ts";
import { readJobInputs } from "./job-inputs.ts";
import { openJobRemote, type JobRemote } from "./job-remote.ts";
import { keepAnswer } from "./keep-answer.ts";

/** Loading blocks this process, and with it any request that has not left. It waits no longer than this for each. */
const SENDING_MS = 40;

export interface EarlyFetch {
  job: WorkflowJob;
  /** The default branch. */
  branch: string;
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
    const head = findPlannedHead(event.name, event.payload, defaultBranch);
    if (head === undefined) return undefined;

    let sent = 0;
    let onSent: (() => void) | undefined;
    const opened = openJobRemote(job, inputs, () => {
      sent++;
      onSent?.();
    });
    // The timer must keep Node alive, because every request may have failed or ended by then.
    const whenSent = (count: number) =>
      new Promise<void>((resolve) => {
        let cancel: (() => void) | undefined;
        onSent = () => {
          cancel?.();
          if (sent >= count) resolve();
          else cancel = opened.remote.clock.after(SENDING_MS, resolve);
        };
        onSent();
      });
    return {
      job,
      branch: defaultBranch,
      opened: fetchAhead(opened, defaultBranch, head),
      commitsAsked: () => whenSent(2),
      filesAsked: () => whenSent(4),
    };
  });
}

/** Gives the same adapters, but the first question for each of the two tips has been asked already. */
function fetchAhead(opened: JobRemote, branch: string, head: string): JobRemote {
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
