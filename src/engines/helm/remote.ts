import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { load } from "js-yaml";
import { Failure } from "../../kube/failure.ts";
import { digestOf } from "../../lib/digest.ts";
import type { Exit } from "../../model/shell.ts";
import { errorOf, helmSays, mistake, privatePaths, runHelm, type Helm } from "./cli.ts";
import { allows, isExact, newest, newestFirst, stableRange } from "./versions.ts";

const LOOPBACK = /^oci:\/\/(?:localhost|127(?:\.\d+){3}|\[::1\])[:/]/;
const SHOWN_VERSIONS = 5;

export interface Remote {
  /** A chart's name in `repo`, or a whole URL. */
  name: string;
  repo?: string;
  version?: string;
  /** It is taken, if `version` allows it. */
  pinned?: string;
}

interface Repository {
  name: string;
  url: string;
  password?: string;
}

/** Downloads charts. It reads each repository's index once. */
export function downloader(helm: Helm): (remote: Remote) => Promise<string> {
  const repositories = new Map<string, Repository>();

  async function indexed(repo: string): Promise<Repository> {
    const known = repositories.get(repo);
    if (known) return known;
    const repository = repositoryAt(helm, repo);
    repositories.set(repo, repository);
    const { HELM_REPOSITORY_CONFIG: config, HELM_REPOSITORY_CACHE: cache } = privatePaths(helm);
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
    const { summary } = errorOf(helm, "helm repo update", exit);
    const detail = helm.context.secrets.redact(/Unable to get.*\n\s*(.*)/.exec(exit.stdout)?.[1] ?? summary);
    throw new Failure([{ summary: `The chart repository ${repo} could not be read`, detail }]);
  }

  return async ({ name, repo, version: wanted, pinned }) => {
    const fixed = isExact(wanted) ? wanted : pinned !== undefined && allows(wanted, pinned) ? pinned : undefined;
    if (repo !== undefined && !repo.startsWith("oci://")) {
      const reference = `${(await indexed(repo)).name}/${name}`;
      const versions = await versionsOf(helm, reference);
      const version = newest(fixed ?? wanted, versions);
      if (version === undefined) throw noSuchVersion({ name, repo, version: wanted, pinned: fixed }, versions);
      return pull(helm, reference, version);
    }
    const reference = repo === undefined ? name : `${repo.replace(/\/+$/, "")}/${name}`;
    const namesOne = !reference.startsWith("oci://") || /[:@][^/]*$/.test(reference);
    return pull(helm, reference, namesOne ? undefined : (fixed ?? stableRange(wanted)));
  };
}

/** The user's own entry for it has the credentials and certificates. `@NAME` and `alias:NAME` name such an entry. */
function repositoryAt({ own, context }: Helm, repo: string): Repository {
  const text = existsSync(own.repositories) ? readFileSync(own.repositories, "utf8") : "";
  const { repositories } = (text.trim() ? load(text) : {}) as { repositories?: Repository[] | null };
  const alias = /^(?:@|alias:)(.+)/.exec(repo)?.[1];
  const bare = (url: string) => url.replace(/\/+$/, "");
  const entry = repositories?.find(({ name, url }) => (alias ? name === alias : bare(url) === bare(repo)));
  if (alias && !entry) {
    throw mistake(`No chart repository is named ${alias}.`, "Write its URL, or run `helm repo add` in `setup`.");
  }
  if (entry?.password) context.secrets.add(String(entry.password));
  return { url: repo, ...entry, name: `repo${digestOf(repo).replace(/\W/g, "")}` };
}

async function versionsOf(helm: Helm, reference: string): Promise<string[]> {
  const found = await helmSays(helm, ["search", "repo", reference, "--versions", "--devel", "--output", "json"]);
  const charts = JSON.parse(found) as { name: string; version: string }[];
  return charts.filter(({ name }) => name === reference).map(({ version }) => version);
}

function noSuchVersion({ name, repo, version = "latest", pinned }: Remote, versions: string[]): Failure {
  if (versions.length === 0) return mistake(`${repo} has no chart named ${name}.`, "Check `chart` and `repo`.");
  const has = `Its newest versions are ${newestFirst(versions).slice(0, SHOWN_VERSIONS).join(", ")}.`;
  if (pinned !== undefined && pinned !== version) {
    return mistake(`${repo} no longer has ${name} ${pinned}, which is pinned. ${has}`, "Plan again with --upgrade.");
  }
  return mistake(
    `No version of ${name} in ${repo} matches ${version}. ${has}`,
    "Change `version`. A pre-release is taken only when it is written in full.",
  );
}

async function pull(helm: Helm, reference: string, version: string | undefined): Promise<string> {
  const folder = mkdtempSync(join(helm.context.scratch, "pull-"));
  const args = ["pull", reference, "--destination", folder, ...(version === undefined ? [] : [`--version=${version}`])];
  let exit = await runHelm(helm, args);
  if (speaksPlainHttp(reference, exit)) exit = await runHelm(helm, [...args, "--plain-http"]);
  const [archive] = readdirSync(folder);
  if (exit.code === 0 && archive !== undefined) return join(folder, archive);
  const { summary, detail } = errorOf(helm, "helm pull", exit);
  throw new Failure([
    {
      summary: `The chart ${reference.replace(/^repo\w+\//, "")} could not be downloaded`,
      detail: [summary, detail].filter(Boolean).join("\n"),
    },
  ]);
}

/** As with Docker, only a registry on this machine may go without TLS. */
function speaksPlainHttp(reference: string, { code, stderr }: Exit): boolean {
  return code !== 0 && LOOPBACK.test(reference) && stderr.includes("HTTP response to HTTPS client");
}
