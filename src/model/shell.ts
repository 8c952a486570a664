export type Env = Record<string, string>;

export interface ProgressOutput {
  /** Lines that are kept, and given to `onLine`, however much is printed around them. */
  keeps?: (line: string) => boolean;
}

export interface Command {
  /** A program and its arguments, or a user's command line, which `sh` runs. */
  run: string[] | string;
  cwd: string;
  /** Laid over the shell's own environment. `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  input?: string;
  /** Aborting it sends one SIGINT. */
  signal?: AbortSignal;
  /** It changes things, so after the SIGINT it is waited for, and never killed. */
  mutates?: boolean;
  /** Keeps stdout and stderr in `<log>.out` and `<log>.err`, where the post step can still read them. */
  log?: string;
  /** Its stdout is not data, so only part of a long one is kept. That always holds for stderr, and where it `mutates`. */
  progress?: ProgressOutput;
  onLine?: (line: string, stream: "stdout" | "stderr") => void;
}

export interface Exit {
  /** `null` when a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface Shell {
  /** What every child inherits. It holds neither the GitHub token nor the action's inputs. */
  env: Readonly<Env>;
  /** Throws a `Problem` when the program does not exist. */
  run(command: Command): Promise<Exit>;
  /** A program's absolute path on `PATH`. */
  which(program: string, env?: Env): Promise<string | undefined>;
}
