import type { Finding } from "../../model/problem.ts";
import { FLAGS_WITH_VALUE, HARMLESS_SWITCHES, REFUSED_FLAGS } from "./cli-flags.ts";

/** One piece of a word, as the engines split it: quoted, escaped or plain. A quote that is never closed matches none. */
const PIECE = String.raw`'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^ \t\r\n'"\\])`;
const WORD = new RegExp(`(?:${PIECE})+`, "gs");
const TRUE = /^(?:1|t|T|true|TRUE|True)$/;
const FALSE = /^(?:0|f|F|false|FALSE|False)$/;

/**
 * What is wrong with the value of a `TF_CLI_ARGS` variable, each as the rest of a sentence about that variable.
 * `command` is missing for the variable that reaches every command. No value is quoted, since it may be a secret.
 */
export function checkCliArgs(text: string, command: string | undefined): Finding[] {
  const words = splitCliArgs(text);
  if (!words) return [{ what: "has a quote or a backslash that is not closed.", fix: "Close it." }];
  const findings: Finding[] = [];
  for (let index = 0; index < words.length; index++) {
    const [, name, value] = /^--?([a-z][a-z-]*)(?:=(.*))?$/s.exec(words[index] ?? "") ?? [];
    if (name === undefined) {
      const what = `has a word that is not a flag, in position ${index + 1}.`;
      return [...findings, { what, fix: "Write each flag as -name=value, with quotes around a value with spaces." }];
    }
    const finding = checkFlag(name, value, command);
    if (finding) findings.push(finding);
    const isSwitch = HARMLESS_SWITCHES.has(name) || REFUSED_FLAGS.get(name)?.when !== undefined;
    if (value !== undefined || isSwitch) continue;
    // The next word is this flag's value, or else nobody knows what it is.
    if (!FLAGS_WITH_VALUE.has(name) && !REFUSED_FLAGS.has(name)) break;
    index++;
  }
  return findings;
}

function checkFlag(name: string, value: string | undefined, command: string | undefined): Finding | undefined {
  if (FLAGS_WITH_VALUE.has(name) || HARMLESS_SWITCHES.has(name)) return undefined;
  const refused = REFUSED_FLAGS.get(name);
  if (!refused) {
    return {
      what: `sets -${name}, which Slipway does not know, so it cannot tell that the plan would be whole.`,
      fix: "Remove that flag, or correct its spelling.",
    };
  }
  const { effect, advice, when, harmlessIn = [] } = refused;
  const isDefault = when !== undefined && (when ? FALSE : TRUE).test(value ?? "true");
  if (isDefault || harmlessIn.includes(command ?? "")) return undefined;
  return {
    what: `sets -${name}${when === false ? "=false" : ""}, which ${effect}.`,
    fix: `Remove that flag.${advice ? ` ${advice}` : ""}`,
  };
}

function splitCliArgs(text: string): string[] | undefined {
  if (text.replace(WORD, "").trim() !== "") return undefined;
  const unquote = (_: string, single?: string, double?: string, escaped?: string, plain?: string) =>
    single ?? double?.replace(/\\(.)/gs, "$1") ?? escaped ?? plain ?? "";
  return (text.match(WORD) ?? []).map((word) => word.replace(new RegExp(PIECE, "gs"), unquote));
}
