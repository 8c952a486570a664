import { relative, resolve, sep } from "node:path";
import { failed, type Diagnostic, type Outcome } from "../../model/diagnostic.ts";
import { Problem } from "../../model/problem.ts";
import type { Secrets } from "../../model/secrets.ts";
import type { Exit } from "../../model/shell.ts";
import { describeErrorSource, parseTextSnippet, type SnippetJson } from "./error-source.ts";
import { isRecord } from "./json.ts";
import { explainStateLock } from "./state-lock-error.ts";

interface DiagnosticJson {
  severity?: string;
  summary: string;
  detail?: string;
  address?: string;
  range?: { filename: string; start?: { line?: number } };
  snippet?: SnippetJson;
}

/** A line of `-json` output. */
export interface TerraformEvent {
  "@message"?: string;
  type?: string;
  diagnostic?: DiagnosticJson;
  hook?: { resource?: { addr?: string }; action?: string | { addr?: string }; id_value?: string };
  changes?: { operation?: string };
  /** The whole state, when it could be written neither to the backend nor to a file. */
  state?: unknown;
}

/** What is needed to make a message's paths relative, and to redact it. */
export interface DiagnosticContext {
  root: string;
  dir: string;
  secrets: Secrets;
}

const KNOWN_ERRORS: ({ when: RegExp } & Pick<Diagnostic, "class" | "fix">)[] = [
  {
    when: /^No value for required variable/,
    class: "permanent",
    fix: "Give it a value: under `vars` or in one of the `varFiles` of the spec, or as TF_VAR_<name> in the environment.",
  },
  {
    when: /^Provider dependency changes detected|^Inconsistent dependency lock file|checksums (?:previously )?recorded in the dependency lock|does not match configured version constraint/,
    class: "permanent",
    fix: "Slipway never changes .terraform.lock.hcl. Update it with the engine's `init -upgrade` and `providers lock -platform=linux_amd64` (add each platform that you use), and commit it.",
  },
  {
    when: /^Failed to (?:persist|save) state|errored\.tfstate/,
    class: "needs-person",
    fix: "Push the rescued state with the engine's `state push` before anything else is applied.",
  },
  {
    when: /state migration|migration action/,
    class: "needs-person",
    fix: "The folder holds local state that its backend does not. Move it with the engine's `init -migrate-state`, or delete it if it is stale.",
  },
];

export function parseTerraformEvent(line: string): TerraformEvent | undefined {
  if (!line.startsWith("{")) return undefined;
  try {
    const event: unknown = JSON.parse(line);
    return isRecord(event) && "@message" in event ? event : undefined;
  } catch {
    return undefined;
  }
}

export function parseTerraformEvents(stdout: string): TerraformEvent[] {
  return stdout.split("\n").flatMap((line) => parseTerraformEvent(line) ?? []);
}

/** The errors that a command reported, as events or as text. */
export function parseTerraformErrors(
  { stdout, stderr }: Pick<Exit, "stdout" | "stderr">,
  context: DiagnosticContext,
): Diagnostic[] {
  const reported = parseTerraformEvents(stdout).flatMap(({ diagnostic }) =>
    diagnostic?.severity === "error" ? [diagnostic] : [],
  );
  const all = [...reported, ...parseTextErrors(context.secrets.redact(stderr))].map((error) =>
    toDiagnostic(error, context),
  );
  return [...new Map(all.map((diagnostic) => [JSON.stringify(diagnostic), diagnostic])).values()];
}

/** Why a command failed. Never empty. */
export function explainCommandFailure(command: string, exit: Exit, context: DiagnosticContext): Diagnostic[] {
  const errors = parseTerraformErrors(exit, context);
  if (errors.length > 0) return errors;
  const how = exit.code === null ? "was stopped before it finished" : `failed with exit code ${exit.code}`;
  const detail = context.secrets.redact(exit.stderr).trim().slice(0, 4000);
  return [withKnownFix({ summary: `${command} ${how}.`, ...(detail ? { detail } : {}) })];
}

/** Any other error is thrown again. */
export function failedByProblem(error: unknown): Outcome<never> {
  if (!(error instanceof Problem)) throw error;
  return failed(
    ...error.findings.map(({ what, ...rest }) => ({ summary: what, class: "permanent" as const, ...rest })),
  );
}

/** Warnings that mean a value is silently not in use. */
export function findUndeclaredVariableNotes(stdout: string, { secrets }: DiagnosticContext): string[] {
  return parseTerraformEvents(stdout).flatMap(({ diagnostic }) => {
    const name = /does not declare a variable named ("[^"]+")/.exec(diagnostic?.detail ?? "")?.[1];
    return name ? [secrets.redact(`The variable ${name} is given a value, but the root does not declare it.`)] : [];
  });
}

/** Commands other than plan and apply have no `-json` in many versions. */
function parseTextErrors(text: string): DiagnosticJson[] {
  const blocks = text.replace(/^[│╷╵] ?/gm, "").split(/^(?=(?:Error|Warning): )/m);
  return blocks
    .filter((block) => block.startsWith("Error: "))
    .map((block) => {
      const [first = "", ...lines] = block.split(/\r?\n/);
      const [, filename, line] = /^ {2}on (.+?) line (\d+)/m.exec(block) ?? [];
      const prose = lines.filter((line) => !/^ {2}on .+ line \d|^ *\d+: |^ +[├│]|^ *\d+:$/.test(line));
      return {
        summary: first.slice("Error: ".length),
        detail: prose.join("\n").replace(/(?<=\S)\n(?=\S)/g, " "),
        ...(filename ? { range: { filename, start: { line: Number(line) } }, snippet: parseTextSnippet(lines) } : {}),
      };
    });
}

function toDiagnostic(
  { summary, detail, address, range, snippet }: DiagnosticJson,
  { root, dir, secrets }: DiagnosticContext,
): Diagnostic {
  const clean = (text: string) =>
    secrets
      .redact(text)
      .replaceAll(root + sep, "")
      .trim();
  const diagnostic: Diagnostic = { summary: clean(summary) };
  if (detail?.trim()) diagnostic.detail = clean(detail);
  if (address) diagnostic.address = secrets.redact(address);
  if (range && !range.filename.startsWith("<")) {
    const path = relative(root, resolve(dir, range.filename)).split(sep);
    if (path[0] !== "..") diagnostic.at = { file: path.join("/"), line: range.start?.line };
  }
  const source = snippet && describeErrorSource(snippet, range?.filename ?? "", clean);
  if (source) diagnostic.source = source;
  return withKnownFix(explainStateLock(diagnostic));
}

function withKnownFix(diagnostic: Diagnostic): Diagnostic {
  const text = `${diagnostic.summary} ${diagnostic.detail ?? ""}`;
  const known = KNOWN_ERRORS.find(({ when }) => when.test(text));
  return known ? { ...diagnostic, class: known.class, fix: known.fix } : diagnostic;
}
