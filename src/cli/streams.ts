// A closed pipe (EPIPE, as from `| head`) must not abort an apply.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

const ERASE_LINE = "\r\x1b[2K";
let hasStatusLine = false;

/** To stdout: the command's result. */
export function printOutput(text: string): void {
  setStatusLine("");
  process.stdout.write(text.endsWith("\n") ? text : `${text}\n`);
}

/** To stderr: progress, prompts and errors. */
export function printError(text: string): void {
  setStatusLine("");
  process.stderr.write(text.endsWith("\n") ? text : `${text}\n`);
}

/** For a terminal: a temporary line, which the next output overwrites. */
export function setStatusLine(line: string): void {
  if (hasStatusLine || line) process.stderr.write(ERASE_LINE + line);
  hasStatusLine = line !== "";
}

export function hasColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && stream.hasColors();
}
