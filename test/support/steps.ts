// Provisioners and scripts whose behaviour a test decides from outside the repository, so that no input changes.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** What a step can be told to do. It is shell, and runs in a direct child of the engine. */
export const FLAKE = "echo 'read: connection reset by peer' >&2; exit 1";
export const BREAK = "echo 'the disk is the wrong shape' >&2; exit 1";
/** Waits until `open` is called. */
export const WAIT = 'echo $PPID > "$DIR/waiting"; while [ -e "$DIR/waiting" ]; do sleep 0.05; done';

export function scriptedSteps(parent: string) {
  const dir = join(parent, "steps");
  const [queues, log, waiting, script] = ["queues", "log", "waiting", "step.sh"].map((name) => join(dir, name));
  mkdirSync(queues, { recursive: true });
  writeFileSync(log, "");
  writeFileSync(
    script,
    `DIR=${dir}
echo "$NAME \${SLIPWAY_TIMEOUT:-}" >> "$DIR/log"
for order in "$DIR/queues/$NAME".*; do
  [ -e "$order" ] || break
  text=$(cat "$order"); rm "$order"; eval "$text"; break
done
`,
  );
  let orders = 1000;
  const command = (name: string) => `NAME=${name}; . ${script}`;
  const waiter = () => Number(existsSync(waiting) && readFileSync(waiting, "utf8"));
  return {
    command,
    /** HCL for a resource's body. */
    provisioner: (name: string, when = "create") =>
      `provisioner "local-exec" {\n    when = ${when}\n    command = "${command(name)}"\n  }`,
    /** What the step's next runs do, one each. After them it succeeds. */
    next(name: string, ...texts: string[]) {
      for (const text of texts) writeFileSync(join(queues, `${name}.${orders++}`), text);
    },
    /** Withdraws the orders that are left, and counts them. */
    clear() {
      const left = readdirSync(queues);
      for (const file of left) rmSync(join(queues, file), { force: true });
      return left.length;
    },
    /** The `SLIPWAY_TIMEOUT` of each run of the step. */
    runs: (name: string) =>
      readFileSync(log, "utf8")
        .split("\n")
        .filter((line) => line.startsWith(`${name} `))
        .map((line) => Number(line.split(" ")[1])),
    /** The pid of the engine, once a step waits. Nothing if `child` ends first. */
    async reached(child: { exited: Promise<unknown> }): Promise<number | undefined> {
      let ended = false;
      void child.exited.then(() => (ended = true));
      while (!ended && !waiter()) await sleep(25);
      return waiter() || undefined;
    },
    open: () => rmSync(waiting, { force: true }),
  };
}

export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return !existsSync("/proc/self") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** The machine dies: the step and its engine get no word, and no post step runs. */
export async function loseRunner(running, engine: number) {
  running.signal("SIGKILL");
  process.kill(-engine, "SIGKILL");
  while (isRunning(engine)) await sleep(25);
  return running.finish({ post: false });
}
