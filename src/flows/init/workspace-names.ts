import { posix } from "node:path";
import { evaluateHcl } from "../../lib/hcl/evaluate.ts";
import { blockLabelOf, parseBlockBody, type HclItem } from "../../lib/hcl/items.ts";
import { isHclObject, COMPUTED, type HclValue } from "../../lib/hcl/values.ts";
import type { Layout } from "../../spec/layout.ts";
import type { TerraformFolder } from "./terraform-folders.ts";

const WORKSPACE = /\b(?:terraform|tofu)\.workspace\b/;
const NAME = String.raw`\w[\w.-]*`;
const VALUE = String.raw`(?:local|var)\.[\w.-]+`;

/** The code without its comments, with a space between tokens. */
function codeOf(items: HclItem[]): string {
  return items.flatMap(({ tokens }) => tokens.flatMap(({ kind, text }) => (kind === "newline" ? [] : text))).join(" ");
}

export function usesWorkspaces({ backend, items, files }: TerraformFolder): boolean {
  if (backend && backend.workspaces !== "possible") return backend.workspaces !== "none";
  return (
    WORKSPACE.test(codeOf(items)) || files.some(({ path, text }) => path.endsWith(".json") && WORKSPACE.test(text))
  );
}

/** The names that a root compares its workspace with, looks up in a map, or picks a file by. */
export function findWorkspaceNames(layout: Layout, { dir, items }: TerraformFolder): string[] {
  const definitions = new Map<string, HclItem>();
  for (const item of items) {
    if (item.name === "locals") for (const local of parseBlockBody(item)) definitions.set(`local.${local.name}`, local);
    const fallback = item.name === "variable" && parseBlockBody(item).find(({ name }) => name === "default");
    if (fallback) definitions.set(`var.${blockLabelOf(item)}`, fallback);
  }
  const isAlias = (item: HclItem) => /^= (?:"\$\{)?(?:terraform|tofu)\.workspace(?:\}")?$/.test(codeOf([item]));
  const aliases = [...definitions].flatMap(([name, item]) => (isAlias(item) ? name.replace(".", "\\.") : []));
  const workspace = `(?:${["terraform\\.workspace", "tofu\\.workspace", ...aliases].join("|")})(?![\\w.-])`;
  const code = codeOf(items);
  const find = (pattern: string) => [...code.matchAll(new RegExp(pattern, "g"))].map(([, ...groups]) => groups);
  const namesIn = (reference: string) => {
    const [kind, name, ...members] = reference.split(".");
    const tokens = definitions.get(`${kind}.${name}`)?.tokens.slice(1) ?? [];
    const whole = evaluateHcl(tokens, { variable: () => COMPUTED, call: (_name, [first]) => first, undecided() {} });
    const value = members.reduce<HclValue>((outer, member) => (isHclObject(outer) ? outer[member] : undefined), whole);
    return isHclObject(value)
      ? Object.keys(value)
      : Array.isArray(value)
        ? value.filter((one) => typeof one === "string")
        : [];
  };
  const names = [
    ...find(`${workspace} ?[=!] ?= ?"(${NAME})"`).flat(),
    ...find(`"(${NAME})" ?[=!] ?= ?${workspace}`).flat(),
    ...find(`contains ?\\( ?\\[([^\\]]*)\\] ?, ?${workspace}`).flatMap(([list = ""]) =>
      list.split('"').filter((_, at) => at % 2),
    ),
    ...find(`(?:lookup|contains) ?\\( ?(${VALUE}) ?, ?${workspace}`).flat().flatMap(namesIn),
    ...find(`(${VALUE}) ?\\[ ?(?:"\\$\\{)?${workspace}`).flat().flatMap(namesIn),
    ...find(`file ?\\( ?"(?:\\$\\{path\\.\\w+\\}/)?([\\w./-]*)\\$\\{${workspace}\\}([\\w./-]*)"`).flatMap(
      ([before = "", after = ""]) => namesInPaths(layout, posix.join(dir, `${before}*`), after),
    ),
  ];
  return [...new Set(names)].filter((name) => name !== "default" && new RegExp(`^${NAME}$`).test(name)).sort();
}

/** What the final `*` of `start` stands for, in the files that go on with `rest`. */
function namesInPaths(layout: Layout, start: string, rest: string): string[] {
  const [folder, prefix, suffix = ""] = [posix.dirname(start), posix.basename(start).slice(0, -1), rest.split("/")[0]];
  return layout
    .namesStarting(folder, prefix)
    .map((name) => name.slice(prefix.length, name.length - suffix.length))
    .filter((name) => layout.resolve(start.slice(0, -1) + name + rest).kind === "file");
}
