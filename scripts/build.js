// Bundles the three entries into dist/, or into the folder named by the first argument.
import { chmod, readdir, readFile, rm } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { basename, join, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = process.argv[2] ?? `${root}dist`;

const COMMON = { absWorkingDir: root, bundle: true, platform: "node", target: "node20", minify: true };

/** @actions/core brings an HTTP client for OIDC tokens, which Slipway never asks for, and which is slow to load. */
const withoutOidc = {
  name: "without-oidc",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\.\/oidc-utils\.js$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path),
      sideEffects: false,
    })),
};

/** An `import` of one of Node's modules reads all its exports, and so loads those that Node would leave until used. */
const builtinsByRequire = {
  name: "builtins-by-require",
  setup(bundler) {
    bundler.onResolve({ filter: /^[\w:/]+$/ }, async ({ path, kind, importer, namespace }) => {
      if (!isBuiltin(path) || kind !== "import-statement") return undefined;
      const names = namespace === "file" ? await findImportedNames(importer, path) : undefined;
      const suffix = names ? `?${relative(root, importer)}` : "";
      return { path, suffix, namespace: "builtin", sideEffects: false, pluginData: names };
    });
    // Without the names, every export gets a getter, at each import.
    bundler.onLoad({ filter: /./, namespace: "builtin" }, ({ path, pluginData: names }) => ({
      contents: `${names ? `export const { ${names} }` : "module.exports"} = process.getBuiltinModule("${path}");`,
    }));
  },
};

/** Of a source file's `import { a, b as c } from "MODULE"`. */
async function findImportedNames(file, module) {
  if (!file.endsWith(".ts")) return undefined;
  const [, list] = new RegExp(`^import {([^}]*)} from "${module}"`, "m").exec(await readFile(file, "utf8")) ?? [];
  return list?.match(/(?<=(?:^|,)\s*)(?!type )\w+/g)?.join(", ");
}

/** Large packages that a plan rarely needs, and what Slipway imports from each. */
const RARELY_USED = { re2js: "RE2JS", "mdast-util-from-markdown": "fromMarkdown", "smol-toml": "parse" };

/** Each becomes a file of its own, which is read at the first use. `import()` would make all its callers asynchronous. */
const loadedAtFirstUse = {
  name: "loaded-at-first-use",
  setup(bundler) {
    const filter = new RegExp(`^(?:${Object.keys(RARELY_USED).join("|")})$`);
    bundler.onResolve({ filter }, ({ path }) => ({ path, namespace: "first-use", sideEffects: false }));
    bundler.onLoad({ filter, namespace: "first-use" }, ({ path }) => ({
      contents: `
        import { createRequire } from "node:module";
        import file from "package:${path}.cjs";
        const load = () => (loaded ??= createRequire(import.meta.url)(file).${RARELY_USED[path]});
        let loaded;
        export const ${RARELY_USED[path]} = new Proxy(load, {
          get: (_, key) => load()[key],
          apply: (_, self, args) => load()(...args),
        });`,
    }));
    bundler.onResolve({ filter: /^package:/ }, ({ path }) => ({ path: path.split(":")[1], namespace: "package" }));
    bundler.onLoad({ filter: /./, namespace: "package" }, async ({ path }) => {
      const name = basename(path, ".cjs");
      const stdin = { contents: `export { ${RARELY_USED[name]} } from "${name}";`, resolveDir: root };
      const { outputFiles } = await build({ ...COMMON, stdin, format: "cjs", legalComments: "eof", write: false });
      return { contents: outputFiles[0].contents, loader: "file" };
    });
  },
};

/** Octokit describes a thousand endpoints, and builds a table of them at each start. Those that the source names stay. */
const withoutUnusedEndpoints = {
  name: "without-unused-endpoints",
  setup: (bundler) =>
    bundler.onLoad({ filter: /plugin-rest-endpoint-methods.*generated.endpoints\.js$/ }, async ({ path }) => {
      const folder = join(root, "src");
      const files = (await readdir(folder, { recursive: true })).filter((file) => file.endsWith(".ts"));
      const sources = await Promise.all(files.map((file) => readFile(join(folder, file), "utf8")));
      const words = new Set(sources.join("\n").match(/\w+/g));
      const named = (table) => Object.entries(table).filter(([name]) => words.has(name));
      const { default: endpoints } = await import(pathToFileURL(path));
      const kept = named(endpoints).map(([scope, methods]) => [scope, Object.fromEntries(named(methods))]);
      return { contents: JSON.stringify(Object.fromEntries(kept)), loader: "json" };
    }),
};

await rm(outdir, { recursive: true, force: true });
await build({
  ...COMMON,
  entryPoints: ["src/action.ts", "src/post.ts", "src/cli.ts"],
  outdir,
  // Splitting keeps the action's entry tiny, so that a comment with no command loads nothing else.
  splitting: true,
  chunkNames: "chunks/[name]-[hash]",
  assetNames: "chunks/[name]-[hash]",
  loader: { ".yml": "text" },
  format: "esm",
  legalComments: "linked",
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
  },
  plugins: [withoutOidc, withoutUnusedEndpoints, loadedAtFirstUse, builtinsByRequire],
  logLevel: "warning",
});
await chmod(`${outdir}/cli.js`, 0o755);
