/** The source that an error is about, as the engine's JSON gives it. */
export interface SnippetJson {
  code?: string;
  start_line?: number;
  values?: { traversal: string; statement: string }[];
}

const CONFIGURATION = /\.(?:tf|tofu)(?:\.json)?$/;
const MAX_LINES = 8;
const MAX_LINE_LENGTH = 400;

/**
 * The lines of source, then the values in them. A var file's lines are left out: it may hold secrets that nothing
 * marks. A long line is left out whole, because a secret that is found later would not be recognised once it is cut.
 */
export function describeErrorSource(
  { code = "", start_line: first = 1, values = [] }: SnippetJson,
  filename: string,
  redact: (text: string) => string,
): string {
  const fit = (text: string) => (text.length > MAX_LINE_LENGTH ? "(too long to show)" : text);
  const lines = CONFIGURATION.test(filename) && code.trim() ? redact(code).split(/\r?\n/) : [];
  return [
    ...firstLines(lines.map((line, index) => `${first + index}: ${fit(line.trim())}`)),
    ...firstLines(values.map(({ traversal, statement }) => `${fit(redact(traversal))} ${fit(redact(statement))}`)),
  ].join("\n");
}

/** The same, from the lines of an error that was printed as text. */
export function parseTextSnippet(lines: string[]): SnippetJson {
  const numbered = lines.map((line) => /^ *(\d+):(?: (.*))?$/.exec(line)).filter((match) => match !== null);
  const values = lines.map((line) => /^ +│ (\S+) (.+)$/.exec(line)).filter((match) => match !== null);
  return {
    code: numbered.map(([, , code = ""]) => code).join("\n"),
    start_line: Number(numbered[0]?.[1] ?? 1),
    values: values.map(([, traversal = "", statement = ""]) => ({ traversal, statement })),
  };
}

function firstLines(lines: string[]): string[] {
  return lines.length > MAX_LINES ? [...lines.slice(0, MAX_LINES), "…"] : lines;
}
