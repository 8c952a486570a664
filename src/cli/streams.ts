// A reader that has seen enough, such as `head`, must not end an apply.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

const ERASE_LINE = "\r\x1b[2K";
let hasStatus = false;

/** The command's answer. */
export function out(text: string): void {
  status("");
  process.stdout.write(text.endsWith("\n") ? text : `${text}\n`);
}

/** Progress, questions and errors. */
export function err(text: string): void {
  status("");
  process.stderr.write(text.endsWith("\n") ? text : `${text}\n`);
}

/** For a terminal: one line that whatever is printed next replaces. */
export function status(line: string): void {
  if (hasStatus || line) process.stderr.write(ERASE_LINE + line);
  hasStatus = line !== "";
}

export function hasColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && stream.hasColors();
}
