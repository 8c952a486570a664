// Bundles the three entries into dist/, or into the folder named by the first argument.
import { chmod, rm } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = process.argv[2] ?? `${root}dist`;

/** @actions/core brings an HTTP client for OIDC tokens, which Slipway never asks for, and which is slow to load. */
const withoutOidc = {
  name: "without-oidc",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\.\/oidc-utils\.js$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path),
      sideEffects: false,
    })),
};

await rm(outdir, { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints: ["src/action.ts", "src/post.ts", "src/cli.ts"],
  outdir,
  bundle: true,
  // Splitting keeps the action's entry tiny, so that a comment with no command loads nothing else.
  splitting: true,
  chunkNames: "chunks/[name]-[hash]",
  loader: { ".yml": "text" },
  format: "esm",
  platform: "node",
  target: "node20",
  minify: true,
  keepNames: true,
  legalComments: "linked",
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
  },
  plugins: [withoutOidc],
  logLevel: "warning",
});
await chmod(`${outdir}/cli.js`, 0o755);
