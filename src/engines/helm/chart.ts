import { createHash, type Hash } from "node:crypto";
import * as fs from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { FAILSAFE_SCHEMA, load, mergeTag } from "js-yaml";
import { permanentError } from "../../kube/errors.ts";
import { canonical } from "../../lib/digest.ts";
import type { Pins } from "../../model/plan.ts";
import { runHelmOrThrow, type HelmCli } from "./cli.ts";
import { createChartDownloader, type RemoteChart } from "./download.ts";
import { allowsVersion } from "./versions.ts";

const DIGEST_LENGTH = 16;

/** A private copy with all its dependencies, so that what is applied is what was planned. */
export interface FetchedChart {
  path: string;
  name: string;
  version: string;
  pins: Pins;
  /** A digest of its files and pins. */
  digest: string;
  /** The content of its `crds/` folder, and of its subcharts'. */
  crds: string;
}

interface ChartDependency {
  name: string;
  alias?: string;
  version?: string;
  repository?: string;
}

interface ChartMetadata {
  name?: string;
  version?: string;
  dependencies?: ChartDependency[];
}

interface ChartBuild {
  helm: HelmCli;
  download: (remote: RemoteChart) => Promise<string>;
  pins: Pins;
  hash: Hash;
}

export async function fetchChart(helm: HelmCli): Promise<FetchedChart> {
  const { context, settings } = helm;
  const build: ChartBuild = { helm, download: createChartDownloader(helm), pins: {}, hash: createHash("sha256") };
  const { chart, version: wanted } = settings;
  const path =
    "dir" in chart
      ? await copyWithDependencies(build, join(context.root, chart.dir), [])
      : await downloadPinned(build, chartNameIn(chart.name), { ...chart, version: wanted });
  const { name = "", version = "" } = await loadMetadata(helm, path);
  if (wanted !== undefined && wanted !== "latest" && !allowsVersion(wanted, version)) {
    const fix = "Remove `version`: `chart` already determines the version.";
    throw permanentError(
      `The chart ${name} has the version ${version}, and the spec asks for ${wanted}.`,
      fix,
      context.cluster.file,
    );
  }
  const digest = build.hash.update(canonical(build.pins)).digest("hex").slice(0, DIGEST_LENGTH);
  const crds = mayHaveCrds(path) ? await runHelmOrThrow(helm, ["show", "crds", path]) : "";
  return { path, name, version, pins: build.pins, digest, crds };
}

/**
 * A version can be republished, so its content is pinned too. Only a pin whose name has a space carries over to later
 * plans.
 */
async function downloadPinned(
  { helm, download, pins }: ChartBuild,
  name: string,
  remote: RemoteChart,
): Promise<string> {
  const archive = await download({ ...remote, pinned: helm.context.pins[`chart ${name}`] });
  pins[`chart ${name}`] = (await loadMetadata(helm, archive)).version ?? "";
  pins[`sha256/${name}`] = createHash("sha256").update(fs.readFileSync(archive)).digest("hex").slice(0, DIGEST_LENGTH);
  return archive;
}

function mayHaveCrds(chart: string): boolean {
  return fs.statSync(chart).isFile() || ["crds", "charts"].some((folder) => fs.existsSync(join(chart, folder)));
}

function chartNameIn(reference: string): string {
  return basename(reference).replace(/[:@?].*$|(?:-v?\d+\.\d+.*)?\.tgz$/, "");
}

/** Copies a chart from the Git repository to the scratch folder, and adds its dependencies to the copy. */
async function copyWithDependencies(build: ChartBuild, source: string, parents: string[]): Promise<string> {
  const { context } = build.helm;
  const shown = relative(context.root, source) || ".";
  const copy = join(
    fs.mkdtempSync(join(context.scratch, "chart-")),
    source === context.root ? "chart" : basename(source),
  );
  if (fs.statSync(source, { throwIfNoEntry: false })?.isFile()) {
    copyFile(source, copy, build.hash);
    return copy;
  }
  if (!fs.existsSync(join(source, "Chart.yaml"))) {
    throw permanentError(
      `There is no Chart.yaml in ${shown}.`,
      "Name a chart's folder, or set `repo`.",
      context.cluster.file,
    );
  }
  if (parents.includes(source))
    throw permanentError(`The chart in ${shown} depends on itself.`, "Remove that dependency.");
  copyFolder(source, copy, build.hash);

  const listedIn = (...files: string[]) =>
    files.flatMap((file) => readMetadata(join(source, file), join(shown, file)).dependencies ?? []);
  const locks = listedIn("Chart.lock", "requirements.lock");
  const wanted = listedIn("Chart.yaml", "requirements.yaml").filter(({ repository }) => repository);
  const charts = join(copy, "charts");
  const locked = wanted.map((dependency) => lockedVersion(dependency, locks, shown));
  const vendored = listVendored(charts);
  const kept = wanted.map(({ name, version, repository = "" }, index) =>
    repository.startsWith("file://")
      ? undefined
      : vendored.find((one) => one.name === name && allowsVersion(locked[index] ?? version, one.version)),
  );
  // What an earlier `helm dependency update` left there may be out of date.
  for (const one of vendored) {
    if (wanted.some(({ name }) => name === one.name) && !kept.includes(one)) fs.rmSync(one.path, { recursive: true });
  }

  for (const [index, { name, alias, version, repository: repo = "" }] of wanted.entries()) {
    if (kept[index]) continue;
    const archive = repo.startsWith("file://")
      ? await packageSubchart(build, resolve(source, repo.slice("file://".length)), [...parents, source])
      : await downloadPinned(build, alias ?? name, { name, repo, version: locked[index] ?? version });
    fs.mkdirSync(charts, { recursive: true });
    fs.copyFileSync(archive, join(charts, basename(archive)));
  }
  return copy;
}

function lockedVersion(
  { name, version }: ChartDependency,
  locks: ChartDependency[],
  folder: string,
): string | undefined {
  const versions = locks.filter((lock) => lock.name === name).map((lock) => lock.version ?? "");
  // A lock may hold a pre-release that the range would not pick, and holds the range itself for a `file://` chart.
  const match = versions.find(
    (one) => one === version || allowsVersion(version, one) || allowsVersion(version, one.replace(/-.*/, "")),
  );
  if (match !== undefined || versions.length === 0) return match;
  throw permanentError(
    `The lock file has ${name} ${versions.join(", ")}, and the chart asks for ${version ?? "latest"}.`,
    `Run \`helm dependency update ${folder}\`, and commit the lock file.`,
    join(folder, "Chart.yaml"),
  );
}

/** Helm applies a subchart's own `.helmignore` only when the subchart is packaged. */
async function packageSubchart(build: ChartBuild, source: string, parents: string[]): Promise<string> {
  const chart = await copyWithDependencies(build, source, parents);
  const folder = fs.mkdtempSync(join(build.helm.context.scratch, "pack-"));
  await runHelmOrThrow(build.helm, ["package", chart, "--destination", folder]);
  return join(folder, fs.readdirSync(folder)[0] ?? "");
}

function listVendored(charts: string): { name?: string; version: string; path: string }[] {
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

async function loadMetadata(helm: HelmCli, chart: string): Promise<ChartMetadata> {
  if (fs.statSync(chart).isDirectory()) return readMetadata(join(chart, "Chart.yaml"), "Chart.yaml");
  return parseMetadata(await runHelmOrThrow(helm, ["show", "chart", chart]), "Chart.yaml");
}

function readMetadata(path: string, shown: string): ChartMetadata {
  return fs.existsSync(path) ? parseMetadata(fs.readFileSync(path, "utf8"), shown) : {};
}

/** Every scalar stays text, so that the version 1.10 is not 1.1. */
function parseMetadata(text: string, file: string): ChartMetadata {
  try {
    const { dependencies, ...rest } = load(text, { schema: FAILSAFE_SCHEMA.withTags(mergeTag) }) as ChartMetadata;
    return { ...rest, dependencies: Array.isArray(dependencies) ? dependencies : [] };
  } catch (error) {
    throw permanentError(
      `${file} cannot be read: ${(error as Error).message.split("\n")[0]}`,
      "Correct its YAML.",
      file,
    );
  }
}
