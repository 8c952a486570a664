import type { Clock } from "./clock.ts";
import type { Disk } from "./disk.ts";
import type { OpenEngine } from "./engine.ts";
import type { Probe } from "./probe.ts";
import type { Progress } from "./result.ts";
import type { Secrets } from "./secrets.ts";
import type { Shell } from "./shell.ts";

/** The machine that clusters are planned and applied on. The action, the CLI and the simulation each build their own. */
export interface Host {
  shell: Shell;
  disk: Disk;
  clock: Clock;
  /** Where the engines' code is loaded on demand, `openEngine` works only after this. */
  loadEngines?(): Promise<void>;
  openEngine: OpenEngine;
  probe: Probe;
  /** In the action: checkouts die with the runner. */
  disposable?: boolean;
  newSecrets(): Secrets;
  /** A private folder, outside every checkout. */
  scratch: string;
  /** Aborts when the run is cancelled. */
  signal: AbortSignal;
  /** No step starts after this time. */
  deadline?: number;
  onProgress(progress: Progress): void;
}
