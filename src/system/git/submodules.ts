import { join } from "node:path";
import { digestOf } from "../../lib/digest.ts";
import { memoize } from "../../lib/memoize.ts";
import { Outage } from "../../model/outage.ts";
import { findingsOf, Problem } from "../../model/problem.ts";
import type { Tree } from "../../model/repo.ts";
import { readGitConfig } from "./config.ts";
import { hasCommit, openStore, type GitStore } from "./store.ts";
import { onServerOf, resolveSubmoduleUrl } from "./submodule-url.ts";
import { createGitTransport, type RemoteOptions } from "./transport.ts";

/** The repository, or one of its submodules. */
export interface GitSource {
  store: GitStore;
  url: string;
}

/** Gives the submodule at `path` of a tree of `parent`, with the commit that the tree names. */
export type FetchSubmodule = (parent: GitSource, tree: Tree, path: string) => Promise<GitSource>;

/** Each submodule is tried once in a run, however many checkouts want it. */
export function createSubmoduleFetcher(options: RemoteOptions): FetchSubmodule {
  const fetched = new Map<string, Promise<GitSource>>();
  return async (parent, tree, path) => {
    const written = await readSubmoduleUrl(parent.store, tree, path);
    if (written === undefined) {
      throw new Problem({ what: ".gitmodules gives it no URL.", fix: "Add it there, or remove the submodule." });
    }
    const url = resolveSubmoduleUrl(written, parent.url);
    if (url === undefined) {
      throw new Problem({
        what: "Its URL in .gitmodules is not an HTTP or SSH address.",
        fix: "Write it like https://github.com/OWNER/REPO.git, or like ../REPO.git.",
      });
    }
    const commit = tree.files.get(path)?.id ?? "";
    return memoize(fetched, `${url} ${commit}`, () => fetchSubmodule(options, url, commit));
  };
}

async function readSubmoduleUrl({ git }: GitStore, tree: Tree, path: string): Promise<string | undefined> {
  const file = tree.files.get(".gitmodules");
  if (!file) return undefined;
  const settings = new Map(await readGitConfig(git, ["--no-includes", "--blob", file.id, "--list"]));
  const [key] = [...settings].find(([name, value]) => /^submodule\..*\.path$/.test(name) && value === path) ?? [];
  return key && settings.get(key.replace(/path$/, "url"));
}

/** The token is tried on the repository's own server alone. Failing that, git has the job's own settings and logins. */
async function fetchSubmodule(options: RemoteOptions, url: string, commit: string): Promise<GitSource> {
  const store = openStore(join(options.dir, "submodules", `${digestOf(url)}.git`), options.env);
  if (await hasCommit(store, commit)) return { store, url };
  const withToken = onServerOf(options.url, url);
  const env = { ...options.env, GIT_TERMINAL_PROMPT: "0", GIT_ALLOW_PROTOCOL: "https:http:ssh" };
  const own = { ...options, server: undefined };
  const ways = [
    ...(withToken ? [{ ...own, url: withToken }] : []),
    { ...own, url, env, token: undefined, personal: true },
  ];
  const errors: unknown[] = [];
  for (const way of ways) {
    const found = await createGitTransport(store, way)
      .fetchCommit(commit)
      .catch((error: unknown) => void errors.push(error));
    if (found) return { store, url };
    if (found === false) {
      throw new Problem({
        what: `Its repository has no commit ${commit}.`,
        fix: "Push that commit, or move the submodule to one that is there.",
      });
    }
  }
  const [first] = errors;
  const finding = {
    what: findingsOf(first)[0]?.what ?? "",
    fix: "Check its URL. A job's token reads no other private repository: give git a login for it, as docs/private-repositories.md shows.",
  };
  throw first instanceof Outage ? first : new Problem(finding);
}
