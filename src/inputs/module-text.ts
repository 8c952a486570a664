import { posix } from "node:path";
import { evaluateHcl, type HclScope } from "../lib/hcl/evaluate.ts";
import { HCL_FUNCTIONS, type HclFunctions } from "../lib/hcl/functions.ts";
import { blockLabelOf, parseBlockBody, parseHcl, type HclItem } from "../lib/hcl/items.ts";
import { COMPUTED, lazyObject, type HclObject, type HclValue } from "../lib/hcl/values.ts";
import { memoize, memoizeAsync } from "../lib/memoize.ts";
import { CHECKOUT } from "../lib/terragrunt/paths.ts";
import { decodeText } from "../lib/text.ts";
import type { Layout } from "../spec/layout.ts";
import { memoizeByBlob } from "../spec/parse-cache.ts";
import { childPath, isTerraformSource } from "../spec/paths.ts";

/* What the expressions of a Terraform module come to, as far as its text tells. */

export interface SourceFile {
  path: string;
  text: string;
  /** Parsed when first asked for, since most files have nothing of interest. None for JSON. */
  items(): HclItem[];
}

const readSource = memoizeByBlob((path, bytes): SourceFile => {
  const text = decodeText(bytes);
  let items: HclItem[] | undefined;
  return { path, text, items: () => (items ??= path.endsWith(".json") ? [] : parseHcl(text)) };
});

/** Those that exist, in the same order. */
export function readSourceFiles(layout: Layout, paths: string[]): Promise<SourceFile[]> {
  const resolved = paths.map((file) => ({ file, ...layout.resolve(file) })).filter(({ kind }) => kind === "file");
  return Promise.all(resolved.map(({ file, path }) => readSource(layout, file, path)));
}

const modulesByLayout = new WeakMap<Layout, Map<string, Promise<SourceFile[]>>>();

/** Override files come last, and so win. */
export function readModuleFiles(layout: Layout, dir: string): Promise<SourceFile[]> {
  const modules = memoize(modulesByLayout, layout, () => new Map<string, Promise<SourceFile[]>>());
  return memoizeAsync(modules, dir, () => {
    const rank = (name: string) => Number(/(?:^|_)override\./.test(name));
    const names = [...layout.names(dir)].filter(isTerraformSource).sort();
    const paths = names.sort((a, b) => rank(a) - rank(b)).map((name) => childPath(dir, name));
    return readSourceFiles(layout, paths);
  });
}

/** The blocks of one type, in the files that `hint` matches. */
export function findBlocks(files: SourceFile[], type: string, hint: RegExp): { file: string; block: HclItem }[] {
  return files
    .filter(({ text }) => hint.test(text))
    .flatMap((file) => file.items().flatMap((block) => (block.name === type ? { file: file.path, block } : [])));
}

/** Attributes, and blocks as objects. Each is worked out when it is first read. */
export function evaluateBody(items: HclItem[], scope: HclScope): HclObject {
  return lazyObject(
    items.map((item): [string, () => HclValue] => [
      item.name,
      () =>
        item.tokens[0]?.text === "="
          ? evaluateHcl(item.tokens.slice(1), scope)
          : evaluateBody(parseBlockBody(item), scope),
    ]),
  );
}

/** `names` are the values that it knows, such as `var`. All else is `COMPUTED`. */
export function plainScope(names: HclObject, functions: HclFunctions = {}): HclScope {
  const all: HclFunctions = { ...HCL_FUNCTIONS, toset: (list) => list, ...functions };
  return {
    variable: (name) => (Object.hasOwn(names, name) ? names[name] : COMPUTED),
    call: (name, args) => (Object.hasOwn(all, name) ? all[name]?.(...args) : COMPUTED),
    undecided: () => undefined,
  };
}

/** One use of a module: the root itself, or a call of a local module. */
export interface ModuleUse {
  root: string;
  dir: string;
  workspace: string;
  /** The values that it is given. With the key `COMPUTED`, it may be given any other. */
  variables: HclObject;
}

export function moduleScope(files: SourceFile[], use: ModuleUse, more: HclObject = {}): HclScope {
  const { root, dir, workspace, variables } = use;
  const cwd = posix.join(CHECKOUT, root);
  const readVariable = (block: HclItem): [string, () => HclValue] => {
    const name = blockLabelOf(block);
    const byDefault = () =>
      COMPUTED in variables ? COMPUTED : (evaluateBody(parseBlockBody(block), scope).default ?? COMPUTED);
    return [name, () => (Object.hasOwn(variables, name) ? variables[name] : byDefault())];
  };
  const readLocals = () => findBlocks(files, "locals", /\blocals\b/).flatMap(({ block }) => parseBlockBody(block));
  const names = lazyObject([
    ["var", () => lazyObject(findBlocks(files, "variable", /\bvariable\b/).map(({ block }) => readVariable(block)))],
    ["local", () => evaluateBody(readLocals(), scope)],
    ["path", () => ({ root: ".", module: posix.relative(cwd, posix.join(CHECKOUT, dir)) || ".", cwd })],
    ["terraform", () => ({ workspace })],
    ...Object.entries(more).map(([name, value]): [string, () => HclValue] => [name, () => value]),
  ]);
  const abspath = (path: HclValue) => (typeof path === "string" ? posix.resolve(cwd, path) : COMPUTED);
  const scope: HclScope = plainScope(names, { abspath });
  return scope;
}
