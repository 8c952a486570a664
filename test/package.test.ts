import { expect, test } from "vitest";
import manifest from "../package.json" with { type: "json" };

test("a package belongs in devDependencies: the bundle holds it, and npm would install a second copy", () => {
  expect(Object.keys(manifest).filter((key) => /dependencies$/i.test(key))).toEqual(["devDependencies"]);
});

// The names are those of `#prepareDir` in pacote's lib/git.js.
test("nothing makes npm prepare a git clone, after which a global install leaves a dangling link", () => {
  const preparing = ["build", "preinstall", "install", "postinstall", "prepack", "prepare"];
  expect(Object.keys(manifest.scripts).filter((name) => preparing.includes(name))).toEqual([]);
  expect(manifest).not.toHaveProperty("workspaces");
});
