import type { TreeEntry } from "../../model/repo.ts";
import type { PathChange } from "./tree-diff.ts";

/** The files of another tree with some changes, without a copy of them. */
export class EditedFiles implements ReadonlyMap<string, TreeEntry> {
  readonly size: number;
  private readonly edits: Map<string, TreeEntry | undefined>;
  /** In git's order. */
  private readonly added: [string, TreeEntry][];

  constructor(
    private readonly base: ReadonlyMap<string, TreeEntry>,
    changes: PathChange[],
  ) {
    this.edits = new Map(changes.map(({ path, after }) => [path, after]));
    this.added = changes.flatMap(({ path, before, after }): [string, TreeEntry][] =>
      after && !before ? [[path, after]] : [],
    );
    this.size = base.size + this.added.length - changes.filter(({ after }) => !after).length;
  }

  get(path: string): TreeEntry | undefined {
    return this.edits.has(path) ? this.edits.get(path) : this.base.get(path);
  }

  has(path: string): boolean {
    return this.get(path) !== undefined;
  }

  *entries(): MapIterator<[string, TreeEntry]> {
    let next = 0;
    for (const [path, original] of this.base) {
      for (let added = this.added[next]; added && added[0] < path; added = this.added[++next]) yield added;
      const entry = this.edits.has(path) ? this.edits.get(path) : original;
      if (entry) yield [path, entry];
    }
    yield* this.added.slice(next);
  }

  *keys(): MapIterator<string> {
    for (const [path] of this.entries()) yield path;
  }

  *values(): MapIterator<TreeEntry> {
    for (const [, entry] of this.entries()) yield entry;
  }

  forEach(visit: (entry: TreeEntry, path: string, files: this) => void): void {
    for (const [path, entry] of this.entries()) visit(entry, path, this);
  }

  [Symbol.iterator](): MapIterator<[string, TreeEntry]> {
    return this.entries();
  }
}
