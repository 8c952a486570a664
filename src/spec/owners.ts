import * as z from "zod";
import type { Ownership } from "../model/policy.ts";
import type { Finding } from "../model/problem.ts";
import { isMapping, type YamlDocument } from "./document.ts";
import { booleanFlag, listOf, orEmpty, nonEmptyText } from "./fields.ts";
import { compileFilter } from "./owners-filter.ts";
import { pathAndAncestors } from "./paths.ts";
import { normaliseOwner, ownerSchema } from "./policy-schema.ts";
import { didYouMean, quote } from "./suggest.ts";
import { validateDocument } from "./validate.ts";
import { readYaml } from "./yaml.ts";

const lists = {
  approvers: listOf(ownerSchema).default([]),
  reviewers: listOf(ownerSchema).default([]),
  required_reviewers: listOf(ownerSchema).default([]),
  labels: listOf(nonEmptyText).default([]),
};
const ownersSchema = z.object({
  ...lists,
  options: orEmpty(z.object({ no_parent_owners: booleanFlag.default(false) })).optional(),
  filters: orEmpty(z.record(z.string(), orEmpty(z.object(lists)))).default({}),
});
const aliasesSchema = z.object({
  aliases: orEmpty(
    z.record(
      z.string(),
      z.preprocess((value) => value ?? [], z.array(ownerSchema)),
    ),
  ).default({}),
});

export interface OwnersFile {
  noParents: boolean;
  /** A group without a filter applies to every file. */
  groups: (Ownership & { matches?: (path: string) => boolean })[];
}
export type OwnerAliases = Map<string, string[]>;

export function parseOwners(file: string, bytes: Uint8Array): { owners?: OwnersFile; findings: Finding[] } {
  const { document, findings: syntax } = readYaml(file, bytes);
  if (!document) return { findings: syntax };
  const { value, findings: shape } = validateDocument(document, ownersSchema);
  const findings = [
    ...syntax,
    ...shape,
    ...checkMistypedKeys(document, "", Object.keys(ownersSchema.shape)),
    ...checkMistypedKeys(document, "options", ["no_parent_owners"]),
    ...checkMistypedKeys(document, "filters.*", Object.keys(lists)),
    ...checkFilters(document),
  ];
  if (!value || findings.length > 0) return { findings };
  const { options, filters, ...topLevel } = value;
  // As in Prow, filters count only in a file that has none of the lists at its top.
  const groups = Object.values(topLevel).some((names) => names.length > 0)
    ? [topLevel]
    : Object.entries(filters).map(([source, group]) => ({ ...group, matches: compileFilter(file, source) }));
  return { owners: { noParents: options?.no_parent_owners ?? false, groups }, findings };
}

export function parseAliases(file: string, bytes: Uint8Array): { aliases?: OwnerAliases; findings: Finding[] } {
  const { document, findings: syntax } = readYaml(file, bytes);
  if (!document) return { findings: syntax };
  const { value, findings: shape } = validateDocument(document, aliasesSchema);
  const findings = [...syntax, ...shape];
  if (isMapping(document.data) && !("aliases" in document.data)) {
    findings.push(document.finding([], '"aliases" is missing.', 'Put the groups under a top-level "aliases" key.'));
  }
  const groups = Object.entries(value?.aliases ?? {});
  return { aliases: new Map(groups.map(([name, logins]) => [normaliseOwner(name), logins])), findings };
}

/** Other tools keep keys of their own here, so only a likely typo is reported: `aprovers` would name nobody. */
function checkMistypedKeys(document: YamlDocument, at: string, known: string[]): Finding[] {
  return (at ? document.select(at) : [{ path: [], value: document.data }]).flatMap(({ path, value }) =>
    Object.keys(isMapping(value) ? value : {}).flatMap((key) => {
      const fix = known.includes(key) || key.startsWith("emeritus") ? undefined : didYouMean(key, known);
      return fix ? [document.finding([...path, key], `Unknown key ${quote(key)}.`, fix)] : [];
    }),
  );
}

function checkFilters(document: YamlDocument): Finding[] {
  const filters = document.get(["filters"]);
  return Object.keys(isMapping(filters) ? filters : {}).flatMap((source) => {
    if (compileFilter(document.file, source)) return [];
    const fix = "A filter is a regular expression, not a glob: write '\\.tf$' for *.tf.";
    return [document.finding(["filters", source], `${quote(source)} is not a regular expression.`, fix)];
  });
}

/** The union of the OWNERS files up to the root. `no_parent_owners` takes effect only once somebody has been found. */
export function resolveOwners(byDir: Map<string, OwnersFile>, aliases: OwnerAliases, path: string): Ownership {
  const collect = (kind: keyof Ownership) => {
    const found = new Set<string>();
    for (const dir of pathAndAncestors(path).slice(1)) {
      const file = byDir.get(dir);
      const relative = dir === "." ? path : path.slice(dir.length + 1);
      for (const { matches, [kind]: names } of file?.groups ?? []) {
        if (matches && !matches(relative)) continue;
        for (const name of kind === "labels" ? names : expandAliases(names, aliases)) found.add(name);
      }
      if (file?.noParents && found.size > 0) break;
    }
    return [...found].sort();
  };
  return { approvers: collect("approvers"), reviewers: collect("reviewers"), labels: collect("labels") };
}

function expandAliases(names: string[], aliases: OwnerAliases): string[] {
  const reached = new Set(names);
  for (const name of reached) for (const member of aliases.get(name) ?? []) reached.add(member);
  return [...reached].filter((name) => aliases.get(name)?.includes(name) ?? true);
}
