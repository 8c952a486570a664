import { createInterface } from "node:readline";

/** How long to wait for an answer on a pipe, which may stay open with nothing ever written to it. */
const PIPE_WAIT_MS = 1000;

/** Asks on stderr, and reads answers from stdin, one a line. Only "yes" or "y" confirms. */
export function openPrompt(signal: AbortSignal) {
  let reader: ReturnType<typeof createInterface> | undefined;
  let lines: AsyncIterator<string> | undefined;
  return {
    async confirm(question: string): Promise<boolean> {
      process.stderr.write(`${question} [yes/no] `);
      lines ??= (reader = createInterface({ input: process.stdin, terminal: false }))[Symbol.asyncIterator]();
      const noAnswer = new Promise<undefined>((resolve) => {
        signal.addEventListener("abort", () => resolve(undefined));
        if (signal.aborted) resolve(undefined);
        if (!process.stdin.isTTY) setTimeout(() => resolve(undefined), PIPE_WAIT_MS).unref();
      });
      const answer = await Promise.race([lines.next(), noAnswer]);
      if (!process.stdin.isTTY || !answer) process.stderr.write("\n");
      return answer?.done === false && /^y(?:es)?$/i.test(answer.value.trim());
    },
    close(): void {
      reader?.close();
      if (reader) process.stdin.destroy();
    },
  };
}
