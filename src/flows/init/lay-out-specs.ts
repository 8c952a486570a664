import { posix } from "node:path";
import { canonical } from "../../lib/digest.ts";
import { groupBy } from "../../report/group-by.ts";
import { childPath, isWithin, pathAndAncestors } from "../../spec/paths.ts";
import { isEnvironmentWord, type SpecDraft, type DraftRemark, type DraftSetting } from "./draft.ts";
import { slugify } from "./name-clusters.ts";
import { mapValue, relativeTo, renderSpec } from "./spec-text.ts";

export interface ProposedFile {
  path: string;
  text: string;
}

export interface NamedDraft extends SpecDraft {
  name: string;
}

/** What makes drafts the same cluster in several places, the surest first. Nothing where it does not apply. */
const LIKENESSES: ((draft: SpecDraft) => string | undefined)[] = [
  ({ dir }) => dir,
  ({ dir }) =>
    dir
      .split("/")
      .map((word) => (isEnvironmentWord(word) ? "*" : word))
      .join("/"),
  ({ dir, shape }) => shape && `${shape} ${posix.basename(dir)}`,
  ({ dir, shape }) => shape && `${shape} ${posix.dirname(dir)}`,
];

/** A file for each draft, and a base for each set of them that differ in little more than a word. */
export function layOutSpecs(drafts: NamedDraft[], exists: (path: string) => boolean): ProposedFile[] {
  const families: NamedDraft[][] = [];
  let single = drafts;
  for (const likeness of LIKENESSES) {
    const groups = [...groupBy(single, (draft) => `${draft.engine} ${likeness(draft) || draft.name}`).values()];
    families.push(...groups.filter(({ length }) => length > 1));
    single = groups.filter(({ length }) => length === 1).flat();
  }
  const bases = families.map((family) => {
    const dir = commonFolder(family.map(homeOf));
    return { family, dir, shared: findShared(family, dir) };
  });
  // Bases that would be the same file are one.
  const distinct = [
    ...groupBy(bases, ({ family, dir, shared }) => canonical([family[0]?.engine, dir, shared])).values(),
  ];
  const taken = new Set<string>();
  const files = distinct.flatMap((same) => {
    const [{ family, dir, shared }] = same as [(typeof bases)[number]];
    const word = slugify(posix.basename(family[0]?.dir ?? "")) || "shared";
    const isAlone = distinct.every((other) => other === same || other[0]?.dir !== dir);
    let path = childPath(dir, isAlone ? "base.yaml" : `${word}.base.yaml`);
    for (let number = 2; exists(path) || taken.has(path); number++)
      path = childPath(dir, `${word}-${number}.base.yaml`);
    taken.add(path);
    return layOutFamily(
      same.flatMap((one) => one.family),
      shared,
      path,
    );
  });
  return [...files, ...single.map((draft) => specFile(draft, draft.settings, draft.remarks))].sort((a, b) =>
    a.path < b.path ? -1 : 1,
  );
}

/** A spec inside a chart would be packed with it, and one among manifests read by whatever else applies them. */
function homeOf({ engine, dir }: SpecDraft): string {
  return engine === "helm" || engine === "manifests" ? "." : dir;
}

function commonFolder(dirs: string[]): string {
  return pathAndAncestors(dirs[0] ?? ".").find((above) => dirs.every((dir) => isWithin(dir, above))) ?? ".";
}

/** The settings that are the same for all, or the same but for each one's name, as a base in `dir` holds them. */
function findShared(family: NamedDraft[], dir: string): SpecDraft["settings"] {
  const [first] = family as [NamedDraft];
  const shared: SpecDraft["settings"] = {};
  for (const key of Object.keys(first.settings)) {
    const settings = family.map(({ settings }) => settings[key] && relativeTo(dir, key, settings[key]));
    const templates = family.map(({ name }, index) => settings[index] && withPlaceholder(settings[index], name));
    const common = [settings, templates].find((all) =>
      all.every((one) => canonical(one ?? null) === canonical(all[0])),
    )?.[0];
    // Such text is the cluster's name in a base, but not in a spec.
    if (common && !canonical(settings).includes("{cluster}")) shared[key] = common;
  }
  return shared;
}

function layOutFamily(family: NamedDraft[], shared: SpecDraft["settings"], path: string): ProposedFile[] {
  const [first] = family as [NamedDraft];
  const specs = family.map((draft) => {
    const entries = Object.entries(draft.settings);
    // The spec's own folder is the default.
    const own = entries.filter(([key]) => !(key in shared) && key !== "dir");
    const inherited = entries.flatMap(([key, { value, guess }]): DraftRemark[] =>
      key in shared && guess
        ? [{ kind: "GUESS", text: `${key} is ${String(value)}, by ${posix.basename(path)}. ${guess}` }]
        : [],
    );
    return specFile(draft, { ...Object.fromEntries(own), extends: { value: path } }, [...draft.remarks, ...inherited]);
  });
  return [{ path, text: renderSpec(first.engine, shared, []) }, ...specs];
}

function withPlaceholder(setting: DraftSetting, name: string): DraftSetting {
  const word = new RegExp(`(?<![A-Za-z\\d$])${name.replaceAll(".", "\\.")}(?![A-Za-z\\d])`, "g");
  return mapValue(setting, (text) => text.replace(word, "{cluster}"));
}

function specFile(draft: NamedDraft, settings: SpecDraft["settings"], remarks: DraftRemark[]): ProposedFile {
  const home = homeOf(draft);
  const relative = Object.entries(settings).map(([key, setting]) => [key, relativeTo(home, key, setting)] as const);
  const text = renderSpec(draft.engine, { name: { value: draft.name }, ...Object.fromEntries(relative) }, remarks);
  return { path: childPath(home, `${draft.name}.slipway.yaml`), text };
}
