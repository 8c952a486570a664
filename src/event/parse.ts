import { closest, distance } from "fastest-levenshtein";
import { parseDuration } from "../lib/duration.ts";
import { MAX_REASON_LENGTH } from "../model/override.ts";
import { toPlanPart } from "../model/part.ts";
import { ANYWHERE, COMMANDS, type BotCommand, type CommandName } from "./commands.ts";
import { unquotedLines } from "./unquoted-lines.ts";

export interface ParsedCommand {
  /** The line as it was written. */
  line: string;
  command: BotCommand;
  /** Its name, if it is one that belongs to no thread. Its arguments may be wrong. */
  anywhere?: CommandName;
}

/** The commands in a comment: whole lines outside code, quotes and HTML, in any letter case. */
export function commandsIn(body: string, prefix: string): ParsedCommand[] {
  if (!body.includes("/")) return [];
  return unquotedLines(body).flatMap((line) => {
    if (!line.toLowerCase().startsWith(prefix.toLowerCase())) return [];
    const command = parseCommand(line.slice(prefix.length), prefix);
    const [word] = line.slice(prefix.length).trim().toLowerCase().split(/\s/);
    const anywhere = ANYWHERE.find((name) => name === word);
    return command ? [{ line, command, ...(anywhere && { anywhere }) }] : [];
  });
}

/** Those that are for the thread on which they were typed. */
export function threadCommandsIn(body: string, prefix: string): ParsedCommand[] {
  return commandsIn(body, prefix).filter(({ anywhere }) => !anywhere);
}

/** Whether the comment has a command under any possible `commandPrefix`. For use before the policy is fetched. */
export function mightContainCommand(body: string): boolean {
  return unquotedLines(body).some((line) => {
    const longest = /^\/[\w-]{0,40}[ :]?/.exec(line)?.[0] ?? "";
    return [...longest].some((_, end) => parseCommand(line.slice(end + 1), longest.slice(0, end + 1)) !== undefined);
  });
}

/** Prow's aliases. Ignoring one would leave in force an approval or hold that its author believes is withdrawn. */
const ALIASES = new Map([
  ["remove-approve", "approve cancel"],
  ["remove-lgtm", "lgtm cancel"],
  ["remove-hold", "unhold"],
]);

function parseCommand(text: string, prefix: string): BotCommand | undefined {
  const [, word = "", rest = ""] = /^(\S+)\s*(.*)$/.exec(prefix.endsWith(" ") ? text.trimStart() : text) ?? [];
  const alias = ALIASES.get(word.toLowerCase());
  if (alias) return parseCommand(`${alias} ${rest}`.trim(), prefix);
  const spec = COMMANDS.find(({ name }) => name === word.toLowerCase());
  if (!spec) return suggestCommand(word, prefix);
  const command = parseArguments(spec.name, rest);
  if (typeof command !== "string") return command;
  return { kind: "bad-usage", problem: command, usage: `${prefix}${spec.name} ${spec.usage}`.trim() };
}

/** Other bots have commands too, so only a near miss gets a hint. */
function suggestCommand(word: string, prefix: string): BotCommand | undefined {
  const typed = word.toLowerCase();
  // `/review` is another bot's, and no slip for `/preview`.
  if (!/^[a-z-]{3,}[.,:!]?$/.test(typed) || /^(?:re-?)?review/.test(typed)) return undefined;
  const meant = closest(
    typed,
    COMMANDS.map(({ name }) => name),
  );
  const sameLetters = [...typed].sort().join() === [...meant].sort().join();
  const near = distance(typed, meant) <= (meant.length > 6 || sameLetters ? 2 : 1);
  return near ? { kind: "mistyped", typed: prefix + word, meant: prefix + meant } : undefined;
}

/** A command, or what is wrong with its arguments. */
function parseArguments(name: CommandName, rest: string): BotCommand | string {
  const cancels = rest.toLowerCase() === "cancel";
  if (name === "hold") return cancels ? { kind: "unhold" } : { kind: "hold", reason: rest.slice(0, 200) };
  if (name === "freeze") return cancels ? { kind: "unfreeze", clusters: [] } : parseFreeze(rest);
  if (name === "approve" && cancels) return { kind: "cancel-approval" };
  if (name === "approve" && EMERGENCY_FLAG.test(rest)) return parseEmergency(rest);
  if (name === "lgtm" && cancels) return { kind: "cancel-lgtm" };

  const parsed = splitArguments(rest, FLAGS[name] ?? {});
  if (typeof parsed === "string") return parsed;
  const { words, flags } = parsed;
  const values = (flag: string) => flags.get(flag) ?? [];
  const clusters = words.flatMap((word) => word.split(",")).filter(Boolean);
  switch (name) {
    case "plan":
      return {
        kind: "plan",
        clusters,
        replace: values("--replace"),
        part: toPlanPart(values("--target"), values("--stage")),
        upgrade: flags.has("--upgrade"),
      };
    case "approve": {
      const [plan, second] = values("--plan");
      if (second) return "It takes only one --plan.";
      return {
        kind: "approve",
        clusters,
        allowDestroy: flags.has("--allow-destroy"),
        allowSkew: flags.has("--allow-skew"),
        plan: plan?.toLowerCase(),
      };
    }
    case "apply":
    case "retry":
      return { kind: "apply", clusters, skipAfter: flags.has("--skip-after"), untaint: values("--untaint") };
    case "ok-to-test": {
      const [commit, second] = words;
      if (second || (commit && !/^[0-9a-f]{7,64}$/i.test(commit)))
        return "It takes one commit ID, of 7 digits or more.";
      return { kind: "ok-to-test", commit: commit?.toLowerCase() };
    }
    case "preview": {
      const isCancel = (word = "") => word.toLowerCase() === "cancel";
      const [template, second] = clusters.filter((word) => !isCancel(word));
      return second
        ? "It takes one template."
        : { kind: words.some(isCancel) ? "cancel-preview" : "preview", template };
    }
    case "unfreeze":
    case "status":
      return { kind: name, clusters };
    case "unlock":
      return words.length === 1 && words[0] ? { kind: "unlock", cluster: words[0] } : "It takes one cluster.";
    default:
      return words.length > 0 ? "It takes no arguments." : { kind: name };
  }
}

const EMERGENCY_FLAG = /(?:^|\s)(?:--|[—–])emergency(?:[\s=:]+|$)/i;
const APPROVE_FLAG = /^(?:--|[—–])(?:allow-destroy|allow-skew|emergency|plan(?:=.*)?)$/i;

/** The reason is prose, up to the first of `/approve`'s own flags that is not in quotes. */
function parseEmergency(rest: string): BotCommand | string {
  const index = rest.search(EMERGENCY_FLAG);
  const words = splitWords(rest.slice(index).replace(EMERGENCY_FLAG, ""));
  const flagAt = words.findIndex((word) => APPROVE_FLAG.test(word));
  const flags = flagAt < 0 ? "" : words.splice(flagAt).join(" ");
  const after = splitArguments(flags, FLAGS.approve ?? {});
  if (typeof after === "string" || after.words.length > 0)
    return "Put the other flags before --emergency, or its reason in quotes.";
  const command = parseArguments("approve", `${rest.slice(0, index)} ${flags}`);
  if (typeof command === "string") return command;
  const reason = (words.length === 1 ? words.map(unquote) : words).join(" ").trim().slice(0, MAX_REASON_LENGTH);
  if (!reason) return "--emergency needs a reason.";
  if (command.kind !== "approve" || command.clusters.length === 0)
    return "--emergency needs the cluster's name before it.";
  return { ...command, emergency: reason };
}

/** The reason is prose, so only `--for` and what looks like a flag are read as one. */
function parseFreeze(rest: string): BotCommand | string {
  const text = rest.replace(/(^|\s)[—–](?=[a-z])/gi, "$1--");
  const [flag = "", value] = /(?:^|\s)--for(?:[\s=]+(\S*)|$)/i.exec(text) ?? [];
  const forMs = flag ? parseDuration(value?.toLowerCase() ?? "") : undefined;
  if (flag && (!forMs || forMs > MAX_FREEZE_MS)) return "--for needs a duration of up to a year, as in 90m, 12h or 3d.";
  const words = text.replace(flag, " ").split(/\s+/).filter(Boolean);
  const other = words.find((word) => /^--[a-z]/i.test(word));
  if (other) return /^--for\b/i.test(other) ? "It takes only one --for." : `There is no flag ${other}.`;
  return words.length > 0 ? { kind: "freeze", words, forMs } : "It needs a reason.";
}

const MAX_FREEZE_MS = 366 * 86_400_000;

type FlagKinds = Record<string, "switch" | "value">;

const APPLY_FLAGS: FlagKinds = { "--skip-after": "switch", "--untaint": "value" };
const FLAGS: Partial<Record<CommandName, FlagKinds>> = {
  plan: { "--replace": "value", "--target": "value", "--stage": "value", "--upgrade": "switch" },
  approve: { "--allow-destroy": "switch", "--allow-skew": "switch", "--plan": "value" },
  apply: APPLY_FLAGS,
  retry: APPLY_FLAGS,
};

function splitArguments(
  rest: string,
  knownFlags: FlagKinds,
): { words: string[]; flags: Map<string, string[]> } | string {
  // Phones turn two hyphens into a dash.
  const tokens = splitWords(rest.replace(/(^|\s)[—–]/g, "$1--"));
  const words: string[] = [];
  const flags = new Map<string, string[]>();
  for (let token = tokens.shift(); token !== undefined; token = tokens.shift()) {
    if (!token.startsWith("-")) {
      words.push(unquote(token));
      continue;
    }
    const [, name = "", attached] = /^([^=]*)(?:=(.*))?$/.exec(token) ?? [];
    const flag = name.toLowerCase();
    if (!Object.hasOwn(knownFlags, flag)) return `There is no flag ${name}.`;
    if (knownFlags[flag] === "switch" && attached !== undefined) return `${flag} takes no value.`;
    const value = knownFlags[flag] === "switch" ? "on" : (attached ?? tokens.shift());
    if (!value || !unquote(value) || value.startsWith("--")) return `${flag} needs a value.`;
    flags.set(flag, [...(flags.get(flag) ?? []), unquote(value)]);
  }
  return { words, flags };
}

/** What is in quotes is one word. Phones make them curly. */
function splitWords(text: string): string[] {
  return text.replace(/[“”]/g, '"').match(/(?:"[^"]*"|\S)+/g) ?? [];
}

function unquote(token: string): string {
  return token.replace(/^(['"`])(.*)\1$/, "$2");
}
