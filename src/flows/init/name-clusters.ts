import { groupBy } from "../../report/group-by.ts";
import { memoize } from "../../lib/memoize.ts";
import { clusterSchema } from "../../spec/cluster-schema.ts";
import { LIMITS } from "../../spec/limits.ts";
import { isEnvironmentWord, type SpecDraft } from "./draft.ts";

/** A draft's path as words, and which of them are in its name. */
interface Naming {
  draft: SpecDraft;
  words: string[];
  chosen: Set<number>;
}

/** A folder's name is long enough to lose the start that it shares with the folders beside it. */
const LONG_WORD = 16;

/** Names each draft by the fewest words of its path that tell it from the others. An environment's name always stays. */
export function nameClusters(
  drafts: SpecDraft[],
  wanted: SpecDraft[],
  repository: string,
  taken: string[],
): Map<SpecDraft, string> {
  const paths = trimSharedStarts(dropSharedEnds(drafts, drafts.map(wordsOf)));
  const namings = drafts.map((draft, index): Naming => {
    const words = paths[index] ?? [];
    return { draft, words, chosen: new Set([words.length - 1, words.findLastIndex(isEnvironmentWord)]) };
  });
  for (const same of groupBy(namings, nameOf).values()) tellApart(same, 1);
  // Clusters side by side are named alike.
  for (const siblings of groupBy(
    namings,
    ({ words, draft }) => `${draft.label && draft.dir} ${words.slice(0, -1).join("/")}`,
  ).values()) {
    const all = new Set(siblings.flatMap(({ chosen }) => [...chosen]));
    for (const naming of siblings) naming.chosen = all;
  }

  const used = new Set(taken.map((name) => name.toLowerCase()));
  const isFree = (name: string) => !used.has(name.toLowerCase()) && clusterSchema.shape.name.safeParse(name).success;
  const names = new Map<SpecDraft, string>();
  const give = (draft: SpecDraft, name: string) => names.set(draft, name) && used.add(name.toLowerCase());
  for (const draft of wanted) if (draft.knownAs && isFree(draft.knownAs)) give(draft, draft.knownAs);
  const unnamed = new Set(wanted.filter((draft) => !names.has(draft)));
  for (const naming of namings.filter(({ draft }) => unnamed.has(draft))) {
    const all = [repository, ...naming.words];
    let name = [nameOf(naming), ...all.map((_, at) => slugify(all.slice(-at - 1).join("-")))].find(isFree) ?? "";
    for (let number = 2; !isFree(name); number++) name = slugify(`${nameOf(naming) || "cluster"}-${number}`);
    give(naming.draft, name);
  }
  return names;
}

function nameOf({ words, chosen }: Naming): string {
  return slugify([...new Set(words.filter((_, at) => chosen.has(at)))].join("-"));
}

function wordsOf({ dir, label, knownAs }: SpecDraft): string[] {
  const words = knownAs?.split("/") ?? [...dir.split("/"), label ?? ""];
  return words.filter((word) => !/^(?:\.|terraform|terragrunt|tofu|tf|)$/.test(word));
}

/** `dev/cluster` is `dev` where others end in `cluster` too, and `dev` holds nothing else. */
function dropSharedEnds(drafts: SpecDraft[], paths: string[][]): string[][] {
  const [uses, below] = [new Map<string, number>(), new Map<string, number>()];
  const count = (counts: Map<string, number>, key: string) => counts.set(key, (counts.get(key) ?? 0) + 1);
  for (const words of paths) {
    for (const word of new Set(words)) count(uses, word);
    words.forEach((_, at) => count(below, words.slice(0, at + 1).join("/")));
  }
  return paths.map((words, index) => {
    const saysNothing = (at: number, word = words[at] ?? "") =>
      uses.get(word) !== 1 && !isEnvironmentWord(word) && below.get(words.slice(0, at).join("/")) === 1;
    let end = words.length;
    while (!drafts[index]?.label && end > 1 && saysNothing(end - 1)) end--;
    return words.slice(0, end);
  });
}

function trimSharedStarts(paths: string[][]): string[][] {
  const beside = new Map<string, Set<string>>();
  const siblingsOf = (words: string[], at: number) =>
    memoize(beside, words.slice(0, at).join("/"), () => new Set<string>());
  for (const words of paths) words.forEach((word, at) => siblingsOf(words, at).add(word));
  return paths.map((words) =>
    words.map((word, at) => {
      const siblings = [...siblingsOf(words, at)];
      if (siblings.length < 2 || siblings.some(({ length }) => length <= LONG_WORD)) return word;
      const starts = [...word.matchAll(/[-_]/g)].map(({ index }) => word.slice(0, index + 1));
      return word.slice(starts.findLast((start) => siblings.every((one) => one.startsWith(start)))?.length);
    }),
  );
}

/** Goes towards the top of the paths, and takes each word in which those of one name differ. */
function tellApart(same: Naming[], depth: number): void {
  if (same.length < 2 || same.every(({ words }) => words.length <= depth)) return;
  const groups = [...groupBy(same, ({ words }) => words.at(-depth - 1) ?? "").values()];
  if (groups.length > 1) for (const { words, chosen } of same) chosen.add(words.length - depth - 1);
  for (const group of groups) tellApart(group, depth + 1);
}

export function slugify(text: string): string {
  const name = text
    .toLowerCase()
    .replace(/[^a-z\d_]+/g, "-")
    .slice(-LIMITS.nameLength);
  return name.replace(/^[-_]+|-+$/g, "");
}
