import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { load } from "js-yaml";
import { DiagnosticsError, permanentError } from "../../kube/errors.ts";
import { digestOf } from "../../lib/digest.ts";
import type { Exit } from "../../model/shell.ts";
import { privateHelmPaths, runHelm, runHelmOrThrow, toHelmDiagnostic, type HelmCli } from "./cli.ts";
import { allowsVersion, isExactVersion, newestAllowed, sortNewestFirst, toStableRange } from "./versions.ts";

const LOOPBACK = /^oci:\/\/(?:localhost|127(?:\.\d+){3}|\[::1\])[:/]/;
const SHOWN_VERSIONS = 5;

export interface RemoteChart {
  /** A chart's name in `repo`, or a whole URL. */
  name: string;
  repo?: string;
  version?: string;
  /** The version of an earlier plan. It is used if `version` allows it. */
  pinned?: string;
}

interface ChartRepository {
  name: string;
  url: string;
  password?: string;
}

/** The function returns the path of a downloaded archive. Each repository's index is fetched once. */
export function createChartDownloader(helm: HelmCli): (remote: RemoteChart) => Promise<string> {
  const repositories = new Map<string, ChartRepository>();

  async function fetchIndex(repo: string): Promise<ChartRepository> {
    const known = repositories.get(repo);
    if (known) return known;
    const repository = resolveRepository(helm, repo);
    repositories.set(repo, repository);
    const { HELM_REPOSITORY_CONFIG: config, HELM_REPOSITORY_CACHE: cache } = privateHelmPaths(helm);
    mkdirSync(dirname(config), { recursive: true });
    writeFileSync(config, JSON.stringify({ repositories: [...repositories.values()] }), { mode: 0o600 });
    const exit = await runHelm(helm, ["repo", "update", repository.name]);
    // Helm 3 may exit with 0 when it could not read the index.
    if (
      exit.code === 0 &&
      existsSync(join(cache, `${repository.name}-index.yaml`)) &&
      !/Unable to get/.test(exit.stdout)
    ) {
      return repository;
    }
    const { summary } = toHelmDiagnostic(helm, "helm repo update", exit);
    const detail = helm.context.secrets.redact(/Unable to get.*\n\s*(.*)/.exec(exit.stdout)?.[1] ?? summary);
    throw new DiagnosticsError([{ summary: `The chart repository ${repo} could not be read`, detail }]);
  }

  return async ({ name, repo, version: constraint, pinned }) => {
    const fixed = isExactVersion(constraint)
      ? constraint
      : pinned !== undefined && allowsVersion(constraint, pinned)
        ? pinned
        : undefined;
    if (repo !== undefined && !repo.startsWith("oci://")) {
      const reference = `${(await fetchIndex(repo)).name}/${name}`;
      const versions = await listVersions(helm, reference);
      const version = newestAllowed(fixed ?? constraint, versions);
      if (version === undefined) throw noSuchVersion({ name, repo, version: constraint, pinned: fixed }, versions);
      return pull(helm, reference, version);
    }
    const reference = repo === undefined ? name : `${repo.replace(/\/+$/, "")}/${name}`;
    const includesVersion = !reference.startsWith("oci://") || /[:@][^/]*$/.test(reference);
    return pull(helm, reference, includesVersion ? undefined : (fixed ?? toStableRange(constraint)));
  };
}

/**
 * Uses the user's `helm repo add` entry, which has the credentials and certificates. `@NAME` and `alias:NAME` refer to
 * such an entry.
 */
function resolveRepository({ userConfig, context }: HelmCli, repo: string): ChartRepository {
  const text = existsSync(userConfig.repositories) ? readFileSync(userConfig.repositories, "utf8") : "";
  const { repositories } = (text.trim() ? load(text) : {}) as { repositories?: ChartRepository[] | null };
  const alias = /^(?:@|alias:)(.+)/.exec(repo)?.[1];
  const bare = (url: string) => url.replace(/\/+$/, "");
  const entry = repositories?.find(({ name, url }) => (alias ? name === alias : bare(url) === bare(repo)));
  if (alias && !entry) {
    throw permanentError(`No chart repository is named ${alias}.`, "Write its URL, or run `helm repo add` in `setup`.");
  }
  if (entry?.password) context.secrets.add(String(entry.password));
  return { url: repo, ...entry, name: `repo${digestOf(repo).replace(/\W/g, "")}` };
}

async function listVersions(helm: HelmCli, reference: string): Promise<string[]> {
  const found = await runHelmOrThrow(helm, ["search", "repo", reference, "--versions", "--devel", "--output", "json"]);
  const charts = JSON.parse(found) as { name: string; version: string }[];
  return charts.filter(({ name }) => name === reference).map(({ version }) => version);
}

function noSuchVersion({ name, repo, version = "latest", pinned }: RemoteChart, versions: string[]): DiagnosticsError {
  if (versions.length === 0) return permanentError(`${repo} has no chart named ${name}.`, "Check `chart` and `repo`.");
  const available = `Its newest versions are ${sortNewestFirst(versions).slice(0, SHOWN_VERSIONS).join(", ")}.`;
  if (pinned !== undefined && pinned !== version) {
    return permanentError(
      `${repo} no longer has ${name} ${pinned}, which is pinned. ${available}`,
      "Plan again with --upgrade.",
    );
  }
  return permanentError(
    `No version of ${name} in ${repo} matches ${version}. ${available}`,
    "Change `version`. To use a pre-release, write its exact version.",
  );
}

async function pull(helm: HelmCli, reference: string, version: string | undefined): Promise<string> {
  const folder = mkdtempSync(join(helm.context.scratch, "pull-"));
  const args = ["pull", reference, "--destination", folder, ...(version === undefined ? [] : [`--version=${version}`])];
  let exit = await runHelm(helm, args);
  if (needsPlainHttp(reference, exit)) exit = await runHelm(helm, [...args, "--plain-http"]);
  const [archive] = readdirSync(folder);
  if (exit.code === 0 && archive !== undefined) return join(folder, archive);
  const { summary, detail } = toHelmDiagnostic(helm, "helm pull", exit);
  throw new DiagnosticsError([
    {
      summary: `The chart ${reference.replace(/^repo\w+\//, "")} could not be downloaded`,
      detail: [summary, detail].filter(Boolean).join("\n"),
    },
  ]);
}

/** As with Docker, only a registry on this machine may go without TLS. */
function needsPlainHttp(reference: string, { code, stderr }: Exit): boolean {
  return code !== 0 && LOOPBACK.test(reference) && stderr.includes("HTTP response to HTTPS client");
}
