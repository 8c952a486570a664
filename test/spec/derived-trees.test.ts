import fc from "fast-check";
import { expect, test } from "vitest";
import { pathsBetween, pathsWhere } from "../../src/model/repo.ts";
import { foldersOf } from "../../src/spec/folders.ts";
import { pathAndAncestors } from "../../src/spec/paths.ts";
import { EditedFiles } from "../../src/system/git/edited-files.ts";

// "a.b" sorts after the file "a", and before the folder.
const path = fc.array(fc.constantFrom("a", "a.b", "c"), { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
const entry = fc.record({ id: fc.constantFrom("1", "2"), kind: fc.constantFrom("file", "symlink") });
const tree = fc.dictionary(path, entry).map((all) => {
  const paths = Object.keys(all).filter((one) => !Object.keys(all).some((other) => other.startsWith(`${one}/`)));
  return { files: new Map(paths.sort().map((one) => [one, all[one]])) };
});

function derive(from, like) {
  const paths = pathsBetween(from, like);
  const changes = paths.map((one) => ({ path: one, before: from.files.get(one), after: like.files.get(one) }));
  return { files: new EditedFiles(from.files, changes), derived: { from, paths } };
}

test("a tree that is kept as its differences from another has the same files, folders and order", () => {
  const isLink = (_, { kind }) => kind === "symlink";
  fc.assert(
    fc.property(tree, tree, tree, (base, whole, other) => {
      const derived = derive(base, whole);
      expect([[...derived.files], derived.files.size]).toEqual([[...whole.files], whole.files.size]);
      expect(pathsWhere(derived, isLink)).toEqual(pathsWhere(whole, isLink));
      expect(pathsBetween(derived, derive(base, other))).toEqual(pathsBetween(whole, other));
      for (const dir of [".", ...base.files.keys(), ...whole.files.keys()].flatMap(pathAndAncestors)) {
        const [names, expected] = [derived, whole].map((one) => foldersOf(one)(dir));
        expect(names && [...names]).toEqual(expected && [...expected]);
      }
    }),
  );
});
