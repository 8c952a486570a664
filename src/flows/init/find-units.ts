import { posix } from "node:path";
import { readUnit } from "../../inputs/read-unit.ts";
import { listWords, parseHcl } from "../../lib/hcl/items.ts";
import { UNIT_FILE } from "../../lib/terragrunt/paths.ts";
import type { TerragruntUnit } from "../../lib/terragrunt/unit.ts";
import type { Layout } from "../../spec/layout.ts";
import { isTerraformSource } from "../../spec/paths.ts";
import { addRemark, listSome, newDraft, type SpecDraft } from "./draft.ts";
import { isSample, readTextFiles } from "./repository-files.ts";

/** `get_env` with no default. */
const NEEDED_VARIABLE = /\bget_env\(\s*"(\w+)"\s*\)/g;

/** The Terragrunt units that are run: not the files that others include, nor the templates of a stack. */
export async function findUnits(
  layout: Layout,
  paths: string[],
): Promise<{ units: TerragruntUnit[]; notes: string[] }> {
  const named = (name: string) => paths.filter((path) => posix.basename(path) === name && !isSample(path));
  const files = await readTextFiles(layout, named(UNIT_FILE));
  const all = await Promise.all(
    files.map(async (file) => ({ ...file, unit: await readUnit(layout, posix.dirname(file.path)) })),
  );
  const included = new Set(all.flatMap(({ unit }) => unit.includes));
  const [units, skipped]: [TerragruntUnit[], string[]] = [[], []];
  for (const { path, text, unit } of all) {
    const items = parseHcl(text);
    const hasCode = unit.source || layout.holds(unit.dir, isTerraformSource);
    const isTemplate =
      !layout.names(unit.dir).has("terragrunt.values.hcl") &&
      items.some(({ tokens }) => listWords(tokens).some((word) => word.startsWith("values.")));
    if (included.has(path) || !hasCode || isTemplate) continue;
    if (items.some(({ name, tokens }) => name === "skip" && tokens[1]?.text === "true")) skipped.push(unit.dir);
    else units.push(unit);
  }
  const stacks = named("terragrunt.stack.hcl");
  const notes = [
    skipped.length > 0 && `No spec was written for units with \`skip = true\`: ${listSome(skipped)}.`,
    stacks.length > 0 &&
      `No spec was written for the units that Terragrunt stacks generate, since a stage is a unit in git: ${listSome(stacks)}.`,
  ];
  return { units, notes: notes.filter((note) => note !== false) };
}

export async function draftUnit(layout: Layout, unit: TerragruntUnit): Promise<SpecDraft> {
  const { dir, source, unreadIncludes, dependencies, binary, reads } = unit;
  const shape = source && ("module" in source ? source.module : source.remote.replace(/\?.*/, ""));
  const draft = newDraft("terragrunt", dir, { shape });
  const named = /(?:^|\/)(tofu|terraform)$/.exec(binary ?? "")?.[1];
  if (named) draft.settings.binary = { value: named };
  for (const { file, line } of unreadIncludes)
    addRemark(draft, "GUESS", `The file that ${file}:${line} includes was not found. Check that this unit is in use.`);
  for (const { name } of dependencies.filter((one) => one.dir === undefined))
    addRemark(
      draft,
      "GUESS",
      `Only a run can tell which unit its dependency "${name}" is. Name that spec under \`needs\`.`,
    );
  const configs = await readTextFiles(
    layout,
    reads.filter((path) => path.endsWith(".hcl")),
  );
  const needed = new Set(
    configs.flatMap(({ text }) => [...text.matchAll(NEEDED_VARIABLE)].map(([, name = ""]) => name)),
  );
  if (needed.size > 0)
    addRemark(
      draft,
      "GUESS",
      `It needs the environment to give ${listSome([...needed])}. Set \`env\`, or have the job or \`setup\` do so.`,
    );
  return draft;
}
