import { createHash, type Hash } from "node:crypto";
import * as fs from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { FAILSAFE_SCHEMA, load, mergeTag } from "js-yaml";
import { canonical } from "../../lib/digest.ts";
import type { Pins } from "../../model/plan.ts";
import { helmSays, mistake, type Helm } from "./cli.ts";
import { downloader, type Remote } from "./remote.ts";
import { allows } from "./versions.ts";

const DIGEST_LENGTH = 16;

/** A private copy with all its dependencies, so that what is applied is what was planned. */
export interface Chart {
  path: string;
  name: string;
  version: string;
  pins: Pins;
  /** Of all that went into it. */
  digest: string;
  /** The text of its folder `crds/`, and of its subcharts'. */
  crds: string;
}

interface Dependency {
  name: string;
  alias?: string;
  version?: string;
  repository?: string;
}

interface Metadata {
  name?: string;
  version?: string;
  dependencies?: Dependency[];
}

interface Assembly {
  helm: Helm;
  download: (remote: Remote) => Promise<string>;
  pins: Pins;
  hash: Hash;
}

export async function fetchChart(helm: Helm): Promise<Chart> {
  const { context, settings } = helm;
  const assembly: Assembly = { helm, download: downloader(helm), pins: {}, hash: createHash("sha256") };
  const { chart, version: wanted } = settings;
  const path =
    "dir" in chart
      ? await assemble(assembly, join(context.root, chart.dir), [])
      : await downloadPinned(assembly, chartNameIn(chart.name), { ...chart, version: wanted });
  const { name = "", version = "" } = await metadataOf(helm, path);
  if (wanted !== undefined && wanted !== "latest" && !allows(wanted, version)) {
    const fix = "Remove `version`: `chart` already says which one is meant.";
    throw mistake(
      `The chart ${name} has the version ${version}, and the spec asks for ${wanted}.`,
      fix,
      context.cluster.file,
    );
  }
  const digest = assembly.hash.update(canonical(assembly.pins)).digest("hex").slice(0, DIGEST_LENGTH);
  const crds = mayHaveCrds(path) ? await helmSays(helm, ["show", "crds", path]) : "";
  return { path, name, version, pins: assembly.pins, digest, crds };
}

/** A version can be published twice, so its content is pinned too. A name with no space is not kept for later plans. */
async function downloadPinned({ helm, download, pins }: Assembly, name: string, remote: Remote): Promise<string> {
  const archive = await download({ ...remote, pinned: helm.context.pins[`chart ${name}`] });
  pins[`chart ${name}`] = (await metadataOf(helm, archive)).version ?? "";
  pins[`sha256/${name}`] = createHash("sha256").update(fs.readFileSync(archive)).digest("hex").slice(0, DIGEST_LENGTH);
  return archive;
}

function mayHaveCrds(chart: string): boolean {
  return fs.statSync(chart).isFile() || ["crds", "charts"].some((folder) => fs.existsSync(join(chart, folder)));
}

function chartNameIn(reference: string): string {
  return basename(reference).replace(/[:@?].*$|(?:-v?\d+\.\d+.*)?\.tgz$/, "");
}

/** Copies a chart of the repository, and puts its dependencies into the copy. */
async function assemble(assembly: Assembly, source: string, parents: string[]): Promise<string> {
  const { context } = assembly.helm;
  const shown = relative(context.root, source) || ".";
  const copy = join(
    fs.mkdtempSync(join(context.scratch, "chart-")),
    source === context.root ? "chart" : basename(source),
  );
  if (fs.statSync(source, { throwIfNoEntry: false })?.isFile()) {
    copyFile(source, copy, assembly.hash);
    return copy;
  }
  if (!fs.existsSync(join(source, "Chart.yaml"))) {
    throw mistake(`There is no Chart.yaml in ${shown}.`, "Name a chart's folder, or set `repo`.", context.cluster.file);
  }
  if (parents.includes(source)) throw mistake(`The chart in ${shown} depends on itself.`, "Remove that dependency.");
  copyFolder(source, copy, assembly.hash);

  const listedIn = (...files: string[]) =>
    files.flatMap((file) => readMetadata(join(source, file), join(shown, file)).dependencies ?? []);
  const locks = listedIn("Chart.lock", "requirements.lock");
  const wanted = listedIn("Chart.yaml", "requirements.yaml").filter(({ repository }) => repository);
  const charts = join(copy, "charts");
  const locked = wanted.map((dependency) => lockedVersion(dependency, locks, shown));
  const vendored = vendoredIn(charts);
  const kept = wanted.map(({ name, version, repository = "" }, index) =>
    repository.startsWith("file://")
      ? undefined
      : vendored.find((one) => one.name === name && allows(locked[index] ?? version, one.version)),
  );
  // What an earlier `helm dependency update` left there may be out of date.
  for (const one of vendored) {
    if (wanted.some(({ name }) => name === one.name) && !kept.includes(one)) fs.rmSync(one.path, { recursive: true });
  }

  for (const [index, { name, alias, version, repository: repo = "" }] of wanted.entries()) {
    if (kept[index]) continue;
    const archive = repo.startsWith("file://")
      ? await pack(assembly, resolve(source, repo.slice("file://".length)), [...parents, source])
      : await downloadPinned(assembly, alias ?? name, { name, repo, version: locked[index] ?? version });
    fs.mkdirSync(charts, { recursive: true });
    fs.copyFileSync(archive, join(charts, basename(archive)));
  }
  return copy;
}

function lockedVersion({ name, version }: Dependency, locks: Dependency[], folder: string): string | undefined {
  const versions = locks.filter((lock) => lock.name === name).map((lock) => lock.version ?? "");
  // A lock may hold a pre-release that the range would not pick, and holds the range itself for a `file://` chart.
  const fits = versions.find(
    (one) => one === version || allows(version, one) || allows(version, one.replace(/-.*/, "")),
  );
  if (fits !== undefined || versions.length === 0) return fits;
  throw mistake(
    `The lock file has ${name} ${versions.join(", ")}, and the chart asks for ${version ?? "latest"}.`,
    `Run \`helm dependency update ${folder}\`, and commit the lock file.`,
    join(folder, "Chart.yaml"),
  );
}

/** Only as an archive does a subchart get its own `.helmignore` applied. */
async function pack(assembly: Assembly, source: string, parents: string[]): Promise<string> {
  const chart = await assemble(assembly, source, parents);
  const folder = fs.mkdtempSync(join(assembly.helm.context.scratch, "pack-"));
  await helmSays(assembly.helm, ["package", chart, "--destination", folder]);
  return join(folder, fs.readdirSync(folder)[0] ?? "");
}

function vendoredIn(charts: string): { name?: string; version: string; path: string }[] {
  return (fs.existsSync(charts) ? fs.readdirSync(charts) : []).map((entry) => {
    const path = join(charts, entry);
    const [, name, version] = /^(.+?)-(v?\d+\.\d+.*)\.tgz$/.exec(entry) ?? [];
    if (version !== undefined) return { name, version, path };
    const metadata = readMetadata(join(path, "Chart.yaml"), join("charts", entry, "Chart.yaml"));
    return { name: metadata.name, version: metadata.version ?? "", path };
  });
}

/** Follows symlinks, as Helm does. */
function copyFolder(from: string, to: string, hash: Hash): void {
  fs.mkdirSync(to);
  for (const name of fs
    .readdirSync(from)
    .filter((name) => name !== ".git" && name !== ".terraform")
    .sort()) {
    const stats = fs.statSync(join(from, name), { throwIfNoEntry: false });
    if (stats?.isDirectory()) copyFolder(join(from, name), join(to, name), hash);
    else if (stats?.isFile()) copyFile(join(from, name), join(to, name), hash);
  }
}

function copyFile(from: string, to: string, hash: Hash): void {
  const content = fs.readFileSync(from);
  hash.update(`${basename(from)}\0${content.length}\0`).update(content);
  fs.writeFileSync(to, content);
}

async function metadataOf(helm: Helm, chart: string): Promise<Metadata> {
  if (fs.statSync(chart).isDirectory()) return readMetadata(join(chart, "Chart.yaml"), "Chart.yaml");
  return parseMetadata(await helmSays(helm, ["show", "chart", chart]), "Chart.yaml");
}

function readMetadata(path: string, shown: string): Metadata {
  return fs.existsSync(path) ? parseMetadata(fs.readFileSync(path, "utf8"), shown) : {};
}

/** Every scalar stays text, so that the version 1.10 is not 1.1. */
function parseMetadata(text: string, file: string): Metadata {
  try {
    const { dependencies, ...rest } = load(text, { schema: FAILSAFE_SCHEMA.withTags(mergeTag) }) as Metadata;
    return { ...rest, dependencies: Array.isArray(dependencies) ? dependencies : [] };
  } catch (error) {
    throw mistake(`${file} cannot be read: ${(error as Error).message.split("\n")[0]}`, "Correct its YAML.", file);
  }
}
