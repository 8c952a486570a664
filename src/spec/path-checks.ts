import { posix } from "node:path";
import { UNIT_FILE } from "../lib/terragrunt/paths.ts";
import type { Finding } from "../model/problem.ts";
import type { YamlDocument, KeyPath } from "./document.ts";
import type { Layout } from "./layout.ts";
import { childPath, escapeGlob, fromRoot, inDefaultAssets, isSpecFile, isTerraformSource } from "./paths.ts";
import { closest, quote } from "./suggest.ts";
import { isLocalChart } from "./to-cluster.ts";

interface PathKey {
  at: string;
  is: "file" | "folder" | "file or folder" | "glob";
  /** It may be missing from git: always, or when the spec has a `setup` that could write it. */
  generated?: "always" | "by setup";
}

const PATH_KEYS: PathKey[] = [
  { at: "watch.*", is: "glob" },
  { at: "ignore.*", is: "glob" },
  { at: "assets.files.*", is: "glob" },
  { at: "assets.dir", is: "folder", generated: "always" },
  { at: "kubeconfig.file", is: "file", generated: "always" },
  { at: "stages.*.terraform.dir", is: "folder" },
  { at: "stages.*.terraform.varFiles.*", is: "file", generated: "by setup" },
  { at: "stages.*.terraform.backendConfig.*", is: "file", generated: "by setup" },
  { at: "stages.*.terragrunt.dir", is: "folder" },
  { at: "stages.*.helm.chart", is: "file or folder" },
  { at: "stages.*.helm.values.*", is: "file", generated: "by setup" },
  { at: "stages.*.helm.secretValues.*", is: "file", generated: "always" },
  { at: "stages.*.manifests.path", is: "file or folder" },
];

type PathError = [what: string, fix: string];

/** Every path of a spec stays inside the repository, and exists unless something generates it. */
export function checkPaths(document: YamlDocument, layout: Layout): Finding[] {
  const written = listPaths(document).flatMap(({ key, path, value }) => {
    const error = checkSyntax(dirOf(document, path), key, value) ?? checkTarget(document, layout, key, path, value);
    return error ? [document.finding(path, ...error)] : [];
  });
  return [...written, ...checkRootModules(document, layout)];
}

/** Rewrites the paths that come from a base, so that all are relative to the spec. */
export function withPathsFromSpec(document: YamlDocument): YamlDocument {
  if (document.get(["extends"]) === undefined) return document;
  return listPaths(document).reduce((rewritten, { key, path, value }) => {
    const way = posix.relative(`/${posix.dirname(document.file)}`, `/${dirOf(document, path)}`);
    return way ? rewritten.withValue(path, `${key.is === "glob" ? escapeGlob(way) : way}/${value}`) : rewritten;
  }, document);
}

/** Where a document names files that git holds. */
export function listTrackedPaths(document: YamlDocument): KeyPath[] {
  const tracked = listPaths(document).filter(({ key }) => key.generated !== "always" && key.at !== "assets.files.*");
  return [["extends"], ...tracked.map(({ path }) => path)];
}

/** Why the value of `extends` names no file that can be a base. */
export function checkBasePath(document: YamlDocument, layout: Layout, value: string): Finding | undefined {
  const [key, dir] = [{ at: "extends", is: "file" } as const, posix.dirname(document.file)];
  const written = fromRoot(dir, value);
  const { kind, path } = layout.resolve(written);
  let error = checkSyntax(dir, key, value) ?? checkTarget(document, layout, key, ["extends"], value);
  if (kind === "submodule") error ??= [`${quote(value)} is in a submodule.`, "Keep the base in this repository."];
  if (isSpecFile(written) || isSpecFile(path)) {
    const fix = 'Keep the shared keys in a file whose name does not end in ".slipway.yaml", such as base.yaml.';
    error ??= [`${quote(value)} is a cluster's spec, by its name.`, fix];
  }
  return error && document.finding(["extends"], ...error);
}

function listPaths(document: YamlDocument) {
  return PATH_KEYS.flatMap((key) =>
    document
      .texts(key.at)
      .flatMap(({ path, value }) => (value.trim() && isPath(document, path, value) ? [{ key, path, value }] : [])),
  );
}

/** The folder that a path is relative to: that of the file which holds it. A default is the spec's. */
function dirOf(document: YamlDocument, path: KeyPath): string {
  return posix.dirname(document.get(path) === undefined ? document.file : document.locate(path).file);
}

function isPath(document: YamlDocument, path: KeyPath, value: string): boolean {
  if (path[3] === "backendConfig") return typeof path[4] !== "string";
  return path[3] !== "chart" || isLocalChart(value, document.get(path.with(3, "repo")));
}

function isAbandoned(document: YamlDocument, path: KeyPath): boolean {
  return (
    path[0] !== "extends" &&
    [["state"], [...path.slice(0, 2), "state"]].some((key) => document.get(key) === "abandoned")
  );
}

function checkSyntax(dir: string, { is }: PathKey, value: string): PathError | undefined {
  const relative = "Write a path inside the repository, relative to this file's folder.";
  if (/^(?:\/|~\/|[A-Za-z]:[\\/])/.test(value)) return [`${quote(value)} is an absolute path.`, relative];
  if (is === "glob" ? /\\[\w.]|\.\\/.test(value) : value.includes("\\")) {
    return [`${quote(value)} has a backslash.`, `Write ${quote(value.replaceAll("\\", "/"))}.`];
  }
  if (/\p{Cc}/u.test(value)) return [`${quote(value)} has a control character.`, "Write one path on one line."];
  if (value.length > 1024) return ["The path is longer than the limit of 1024 characters.", "Shorten it."];
  if (is === "glob" && value.startsWith("!")) {
    return [`${quote(value)} is a negated glob.`, 'Narrow the other globs instead; "ignore" wins over "watch".'];
  }
  const segments = fromRoot(dir, value).split("/");
  if (segments[0] === "..") return [`${quote(value)} leaves the repository.`, relative];
  if (segments.some((segment) => segment.toLowerCase() === ".git"))
    return [`${quote(value)} is inside .git.`, relative];
  return undefined;
}

function checkTarget(
  document: YamlDocument,
  layout: Layout,
  { is, generated }: PathKey,
  key: KeyPath,
  value: string,
): PathError | undefined {
  if (is === "glob") return undefined;
  const path = fromRoot(dirOf(document, key), value);
  const found = layout.resolve(path);
  if (!generated && inDefaultAssets(`${found.path}/`)) {
    return [`${quote(value)} is in a folder named like assets, whose changes are ignored.`, "Move or rename it."];
  }
  if (found.kind === "outside") {
    return [`${quote(value)} leaves the repository through a symlink.`, "Name a path inside the repository."];
  }
  if (found.kind === "submodule" || isAbandoned(document, key)) return undefined;
  if (found.kind !== "missing") {
    return is.includes(found.kind) ? undefined : [`${quote(value)} is a ${found.kind}.`, `Name a ${is}.`];
  }
  if (generated === "always" || (generated && document.get(["setup"]))) return undefined;
  const meant = suggestPath(document, layout, key, value);
  const holder = document.locate(key).file;
  const otherwise =
    key[3] === "chart" ? 'Add "repo" for a chart from a repository.' : "Check that git does not ignore it.";
  return [
    `The ${is} ${quote(path)} is not in the repository.`,
    `Paths are relative to the ${isSpecFile(holder) ? "spec" : "base"}'s folder. ${meant ? `Did you mean ${quote(meant)}?` : otherwise}`,
  ];
}

/** Tries the usual mistakes: a path written from the Terraform folder or from the root, or a typing error. */
function suggestPath(document: YamlDocument, layout: Layout, key: KeyPath, value: string): string | undefined {
  const dir = dirOf(document, key);
  const rootKey = [...key.slice(0, 3), "dir"];
  const root = document.get(rootKey);
  const corrected = fromRoot(dir, value)
    .split("/")
    .reduce(
      (at, segment) =>
        childPath(at, layout.names(at).has(segment) ? segment : (closest(segment, layout.names(at)) ?? segment)),
      ".",
    );
  const guesses = [
    typeof root === "string" ? posix.join(dirOf(document, rootKey), root, value) : value,
    value,
    corrected,
  ];
  const found = guesses.find((guess) => ["file", "folder"].includes(layout.resolve(guess).kind));
  return found && (posix.relative(`/${dir}`, `/${found}`) || ".");
}

const ROOT_FOLDERS = [
  { at: "stages.*.terraform", holds: isTerraformSource, lacks: "Terraform files", is: "the root module" },
  { at: "stages.*.terragrunt", holds: (name: string) => name === UNIT_FILE, lacks: UNIT_FILE, is: "one unit" },
];

function checkRootModules(document: YamlDocument, layout: Layout): Finding[] {
  if (document.get(["setup"])) return [];
  return ROOT_FOLDERS.flatMap(({ at, holds, lacks, is }) =>
    document.select(at).flatMap(({ path }) => {
      const key = [...path, "dir"];
      const written = document.get(key) ?? ".";
      if (typeof written !== "string" || written.startsWith("/") || isAbandoned(document, path)) return [];
      const root = layout.resolve(fromRoot(dirOf(document, key), written));
      if (root.kind !== "folder" || layout.holds(root.path, holds)) return [];
      const what = `The folder ${quote(root.path)} has no ${lacks}.`;
      return [document.finding(key, what, `Set "dir" to the folder of ${is}, relative to the spec.`)];
    }),
  );
}
