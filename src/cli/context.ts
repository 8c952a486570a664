import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createEngineOpener } from "../engines/open.ts";
import { readConfiguration, type CliContext } from "../flows/local/cli-context.ts";
import { systemProbe } from "../kube/probe.ts";
import { branchLedger } from "../ledger/branch.ts";
import { localLedger } from "../ledger/local.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Host } from "../model/host.ts";
import type { Ledger, LedgerSnapshot } from "../model/ledger.ts";
import { findingsOf } from "../model/problem.ts";
import { findingsText } from "../report/terminal.ts";
import { systemClock as clock } from "../system/clock.ts";
import { systemDisk } from "../system/disk.ts";
import { openLocalRepo, type LocalRepo } from "../system/git/local.ts";
import { createSecrets } from "../system/secrets.ts";
import { systemShell } from "../system/shell.ts";
import { listenForCancel } from "../system/signals.ts";
import { showProgress } from "./progress.ts";
import { printError, setStatusLine } from "./streams.ts";

export interface Workspace extends Omit<CliContext, "ledger"> {
  repo: LocalRepo;
  clusters: Cluster[];
  templates: Cluster[];
}

export function openRepo(): Promise<LocalRepo> {
  return openLocalRepo(process.cwd(), process.env);
}

/** The remote's ledger, if it has one. Throws when the remote cannot be reached. */
export async function openRemoteLedger({ remoteUrl, gitDir }: LocalRepo): Promise<Ledger | undefined> {
  if (remoteUrl === undefined) return undefined;
  const ledger = branchLedger({ url: remoteUrl, dir: join(gitDir, "slipway", "remote"), env: process.env, clock });
  return (await ledger.read()).exists ? ledger : undefined;
}

export function openLocalLedger({ gitDir }: LocalRepo): Ledger {
  return localLedger(gitDir);
}

/** For a command that is still useful offline. `without` says what it then lacks. */
export async function readLedgerIfReachable(repo: LocalRepo, without: string): Promise<LedgerSnapshot> {
  const remoteLedger = await openRemoteLedger(repo).catch((error: unknown) => {
    printError(`The remote's ledger could not be read, so ${without}.\n${findingsText(findingsOf(error))}`);
    return undefined;
  });
  return (remoteLedger ?? openLocalLedger(repo)).read();
}

/** Builds the adapters for one command, and removes its temporary plan files and credentials afterwards. */
export async function withWorkspace<T>(work: (workspace: Workspace) => Promise<T>): Promise<T> {
  const repo = await openRepo();
  const tree = await repo.workingTree();
  const { clusters, templates, policy } = await readConfiguration(tree);
  const hashKey = process.env.SLIPWAY_HASH_KEY || undefined;
  const temp = await mkdtemp(join(tmpdir(), "slipway-"));
  const shell = systemShell({ env: process.env, dir: join(temp, "children"), withheld: hashKey ? [hashKey] : [] });
  const host: Host = {
    shell,
    disk: systemDisk,
    clock,
    openEngine: createEngineOpener(shell),
    probe: systemProbe(shell),
    newSecrets: () => createSecrets({ hashKey }),
    scratch: join(temp, "scratch"),
    signal: listenForCancel(() => printError("Cancelled. Waiting for the engine to stop, so that its state is saved.")),
    onProgress: showProgress,
  };
  try {
    return await work({ host, root: repo.root, tree, policy, repo, clusters, templates });
  } finally {
    setStatusLine("");
    await rm(temp, { recursive: true, force: true });
  }
}
