// A reader that has seen enough, such as `head`, must not end an apply.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

/** The command's answer. */
export function out(text: string): void {
  process.stdout.write(text.endsWith("\n") ? text : `${text}\n`);
}

/** Progress, questions and errors. */
export function err(text: string): void {
  process.stderr.write(text.endsWith("\n") ? text : `${text}\n`);
}

export function hasColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && stream.hasColors();
}
