import { existsSync } from "node:fs";
import { join, posix, sep } from "node:path";
import { UNIT_CACHE } from "../../../lib/terragrunt/paths.ts";
import { unlessThrown } from "../../../lib/unless-thrown.ts";
import type { Diagnostic } from "../../../model/diagnostic.ts";
import type { Exit } from "../../../model/shell.ts";
import type { TerragruntStage } from "./stage.ts";

const IN_CACHE = new RegExp(`^(?:(.*?)/)?${UNIT_CACHE}/[^/]+/[^/]+/(.*)$`);
const MAX_DETAIL = 4000;

const KNOWN_ERRORS = [
  {
    when: /has not been applied yet|detected no outputs/,
    fix: "Apply that unit first. Give it a stage in a spec, and Slipway plans and applies both in order.",
  },
  { when: /prevent_destroy/, fix: "To tear the unit down, remove `prevent_destroy` from it." },
  { when: /version of Terragrunt/, fix: "Install a Terragrunt that `terragrunt_version_constraint` allows." },
  { when: /no command named "run"/, fix: "Install Terragrunt 1.0 or later." },
];

/** Terragrunt's own messages are lines of JSON. The others are what a hook or `run_cmd` printed. */
export function splitTerragruntOutput({ stdout, stderr }: Exit): { messages: string[]; printed: string[] } {
  const messageOf = (line: string) =>
    line.startsWith('{"time"') ? unlessThrown(() => (JSON.parse(line) as { msg?: string }).msg) : undefined;
  const lines = stderr.split("\n");
  return {
    messages: lines.flatMap((line) => messageOf(line) ?? []),
    printed: [...stdout.split("\n"), ...lines.filter((line) => !messageOf(line))].filter((line) => line.trim()),
  };
}

/** Its last message sums up those before. */
export function explainTerragruntFailure({ context, root, unit }: TerragruntStage, exit: Exit): Diagnostic {
  if (exit.code === null) return { summary: "Terragrunt was stopped before it finished." };
  const { messages, printed } = splitTerragruntOutput(exit);
  const text = context.secrets
    .redact(messages.at(-1) ?? printed.join("\n"))
    .replaceAll(root + sep, "")
    .replace(/^(?:\d+ )?errors? occurred:\s*\* /, "")
    .trim();
  const [first = "", ...rest] = text.slice(0, MAX_DETAIL).split("\n");
  const [, file = unit.file, line, said = first] = /^([^/\s][^:]*):(\d+),[\d,-]+: (.*)$/.exec(first) ?? [];
  const fix = KNOWN_ERRORS.find(({ when }) => when.test(text))?.fix;
  const detail = rest.join("\n").trim();
  return {
    summary: said ? `Terragrunt: ${said}` : `Terragrunt failed with exit code ${exit.code}.`,
    at: { file, ...(line && { line: Number(line) }) },
    ...(detail && { detail }),
    ...((fix ?? line) && { class: "permanent", ...(fix && { fix }) }),
  };
}

/** An error of the engine, at the file that Terragrunt copied, and with the fix that a unit needs. */
export function reword({ root, readUnit }: TerragruntStage, error: Diagnostic): Diagnostic {
  const { at, fix, ...rest } = error;
  const reworded: Diagnostic = { ...rest, ...(at && { at }) };
  if (fix) {
    reworded.fix = fix
      .replace("under `vars` or in one of the `varFiles` of the spec", "under `inputs` of the unit")
      .replace("`terraform: {", "`terragrunt: {")
      .replace("with `backendConfig` or `workspace` in the spec", "with the unit's `remote_state`")
      .replace(/give the stage `workspace: (\S+)` in the spec/, "give the spec `env: { TF_WORKSPACE: $1 }`");
  }
  const [, dir = ".", inside] = IN_CACHE.exec(at?.file ?? "") ?? [];
  if (inside === undefined) return reworded;
  const { source, file: unitFile } = readUnit(dir);
  const copies = [posix.join(dir, posix.basename(inside)), posix.join(dir, inside)];
  if (source && "copied" in source) copies.push(posix.join(source.copied, inside));
  const file = copies.findLast((path) => existsSync(join(root, path)));
  return { ...reworded, at: file ? { ...at, file } : { file: unitFile } };
}
