// A story's folder of fixtures: how it is written, and how it is loaded again.
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { git, gitBytes } from "../../support/git.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";
import { LEDGER, startActionScene, startCliScene } from "./scene.ts";

export const RELEASES = fileURLToPath(new URL("..", import.meta.url));

/** Each recorded release: its commit, and the folder of one of its stories. */
export const releases = () =>
  readdirSync(RELEASES)
    .filter((name) => existsSync(join(RELEASES, name, "release.json")))
    .map((commit) => ({ commit, story: (...path: string[]) => join(RELEASES, commit, ...path) }));

const HISTORY = "history.fast-export";
const LOCAL_LEDGER = join(".git", "slipway", "ledger");

export const toJson = (data: unknown) => `${JSON.stringify(data, null, 2)}\n`;
export const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), "utf8"));

const under = (folder: string, files: object, suffix = "") =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}${suffix}`, content]));

const refsOf = (dir: string) => git(dir, ["for-each-ref", "--format=%(objectname) %(refname)"]);

function sharedFiles(dir: string, { states }) {
  return {
    [HISTORY]: gitBytes(dir, ["fast-export", "--all", "--reencode=no"]),
    "refs.txt": `${refsOf(dir)}\n`,
    ...under("states", states, ".json"),
  };
}

function readStates(folder: string): Record<string, string> {
  const dir = join(folder, "states");
  const names = existsSync(dir) ? readdirSync(dir) : [];
  return Object.fromEntries(names.map((name) => [name.replace(/\.json$/, ""), readFileSync(join(dir, name), "utf8")]));
}

/** The ledger names commits, so they must come back with their IDs. */
function importHistory(folder: string, dir: string): void {
  git(dir, ["fast-import", "--quiet", "--force"], { input: readFileSync(join(folder, HISTORY)) });
  if (refsOf(dir) !== readFileSync(join(folder, "refs.txt"), "utf8").trim()) {
    throw new Error(`${join(folder, HISTORY)} does not give the commits in refs.txt. Was it edited?`);
  }
}

export function saveActionScene(folder: string, { github, backend, inputs }): Promise<void> {
  const { now, lastId, users, threads, comments, statuses, runs, activity } = github.state;
  const site = { now, lastId, users: [...users.values()], threads, comments: [...comments.values()] };
  const assets = github.paths().filter((path) => path.includes("/assets/"));
  return writeFiles(folder, {
    ...sharedFiles(github.dir, backend),
    "github.json": toJson({ ...site, statuses, runs, activity }),
    "inputs.json": toJson(inputs),
    ...under("ledger", github.files(LEDGER)),
    ...under("committed", Object.fromEntries(assets.map((path) => [path, github.bytes(path)]))),
  });
}

/** GitHub, the repository and the engine's states as the release left them. The clock has moved on to today. */
export async function loadActionScene(folder: string) {
  const scene = await startActionScene({ inputs: readJson(folder, "inputs.json"), states: readStates(folder) });
  const { state, dir } = scene.github;
  const { now, users, comments, ...rest } = readJson(folder, "github.json");
  importHistory(folder, dir);
  Object.assign(state, rest, { now: Math.max(now, state.now) });
  for (const user of users) state.users.set(user.login.toLowerCase(), user);
  for (const comment of comments) state.comments.set(comment.id, comment);
  return scene;
}

/** The working tree must be committed. */
export async function saveCliScene(folder: string, { dir, backend }, more = {}): Promise<void> {
  await writeFiles(folder, { ...sharedFiles(dir, backend), ...more });
  cpSync(join(dir, LOCAL_LEDGER), join(folder, "ledger"), { recursive: true });
}

export async function loadCliScene(folder: string, options = {}) {
  const dir = await tempDir();
  git(dir, ["init", "--quiet", "--initial-branch=main"]);
  importHistory(folder, dir);
  git(dir, ["reset", "--quiet", "--hard"]);
  cpSync(join(folder, "ledger"), join(dir, LOCAL_LEDGER), { recursive: true });
  const scene = await startCliScene(dir, { ...options, states: readStates(folder) });
  return { ...scene, recordFile: (cluster = "prod") => join(dir, LOCAL_LEDGER, "clusters", `${cluster}.json`) };
}
