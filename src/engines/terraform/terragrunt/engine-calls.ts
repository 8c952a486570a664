/*
 * Terragrunt is given a script in place of the engine. The script hands each call to this process and waits for the
 * answer. So the engine stays Slipway's own child: Terragrunt would delay its SIGINT by 15 s, and kill it after 30 s.
 */
import { closeSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import type { Env, Exit } from "../../../model/shell.ts";

/** How Terragrunt would have started the engine. */
export interface EngineCall {
  cwd: string;
  args: string[];
  env: Env;
}

const POLL_MS = 4;
/** A hook gets the real engine. `sh` may drop a variable such as TF_VAR_a-b, which `/proc` still has. */
const SCRIPT = `#!/bin/sh
[ -z "$TG_CTX_HOOK_NAME" ] || exec "$SLIPWAY_ENGINE" "$@"
call="\${0%/*}/$$"
cd -P . && mkfifo "$call.exit" || exit 1
{ printf '%s\\0' "$PWD" "$#" "$@"; cat "/proc/$$/environ" 2>/dev/null || env -0; } >"$call.call"
: >"$call.ready"
read -r code <"$call.exit" || exit 1
[ ! -s "$call.out" ] || cat "$call.out"
[ ! -s "$call.err" ] || cat "$call.err" >&2
exit "$code"
`;

/** Answers the script's calls for as long as `run` takes, and then waits for the answers that have begun. */
export async function answerEngineCalls<T>(
  scratch: string,
  answer: (call: EngineCall) => Promise<Exit>,
  run: (script: string) => Promise<T>,
): Promise<T> {
  const dir = mkdtempSync(join(scratch, "calls-"));
  const script = join(dir, "engine");
  writeFileSync(script, SCRIPT, { mode: 0o700 });
  const pipes: number[] = [];
  const answers: Promise<void>[] = [];
  const errors: unknown[] = [];

  async function reply(base: string): Promise<void> {
    rmSync(`${base}.ready`);
    // While it is open the script waits, and if this process dies the script ends.
    const pipe = openSync(`${base}.exit`, "r+");
    pipes.push(pipe);
    let code = 1;
    try {
      const exit = await answer(parseCall(readFileSync(`${base}.call`, "utf8")));
      writeFileSync(`${base}.out`, exit.stdout);
      writeFileSync(`${base}.err`, exit.stderr);
      code = exit.code ?? 1;
    } finally {
      writeSync(pipe, `${code}\n`);
    }
  }
  const poll = setInterval(() => {
    for (const name of readdirSync(dir).filter((name) => name.endsWith(".ready")))
      answers.push(reply(join(dir, name.replace(".ready", ""))).catch((error: unknown) => void errors.push(error)));
  }, POLL_MS);

  const result = await run(script).finally(async () => {
    clearInterval(poll);
    await Promise.all(answers);
    pipes.forEach((pipe) => closeSync(pipe));
    rmSync(dir, { recursive: true, force: true });
  });
  if (errors.length > 0) throw errors[0];
  return result;
}

function parseCall(text: string): EngineCall {
  const [cwd = "", count, ...rest] = text.split("\0");
  const variables = rest.slice(Number(count)).map((pair) => /^([^=]+)=(.*)$/s.exec(pair));
  const env = Object.fromEntries(variables.flatMap((match) => (match ? [[match[1], match[2]]] : []))) as Env;
  return { cwd, args: rest.slice(0, Number(count)), env };
}
