import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, posix, relative, sep } from "node:path";
import { DiagnosticsError } from "../../kube/errors.ts";
import { parseManifests } from "../../kube/manifests.ts";
import type { ParsedManifest } from "../../kube/object.ts";
import { holderOf } from "../../model/cluster.ts";
import type { AttemptContext } from "../../model/engine.ts";
import { Problem, type Finding } from "../../model/problem.ts";
import type { ManifestsStage } from "./stage.ts";

const KUSTOMIZATION_NAMES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const MANIFEST_FILE = /\.(?:ya?ml|json)$/i;
const SPEC_FILE = /\.slipway\.ya?ml$/;

export interface SourceManifest extends ParsedManifest {
  /** Its location as messages give it: a file and line, or a line of a command's output. */
  where: string;
}

/** Finding no objects is an error: it is far more often a mistake than a wish to delete everything. */
export async function readStageManifests(stage: ManifestsStage, attempt: AttemptContext): Promise<SourceManifest[]> {
  const { cluster } = stage.context;
  const { source } = stage.settings;
  const holder = holderOf(cluster, "path" in source ? "manifests.path" : "manifests.render", stage.context.stage);
  const manifests =
    "path" in source
      ? await readPath(stage, source.path, attempt)
      : await readCommandOutput(stage, { run: source.render, name: "`render`", ...holder }, attempt);
  if (manifests.length > 0) return manifests;
  throw new Problem({
    at: { file: holder.file },
    what: "path" in source ? `There is no object in ${source.path}.` : "`render` printed no object.",
    fix: "Nothing was pruned. To remove all of a stage's objects, give it `state: absent`.",
  });
}

async function readPath(stage: ManifestsStage, path: string, attempt: AttemptContext): Promise<SourceManifest[]> {
  const manifests: SourceManifest[][] = [];
  const findings: Finding[] = [];
  for (const file of listManifestFiles(stage, path)) {
    try {
      manifests.push(await readFile(stage, file, attempt));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      findings.push(...error.findings);
    }
  }
  if (findings.length > 0) throw new Problem(findings);
  return manifests.flat();
}

async function readFile(stage: ManifestsStage, file: string, attempt: AttemptContext): Promise<SourceManifest[]> {
  if (KUSTOMIZATION_NAMES.includes(posix.basename(file))) return kustomize(stage, file, attempt);
  const manifests = parseManifests(file, readFileSync(join(stage.context.root, file)));
  return manifests.map((manifest) => ({ ...manifest, where: `${file}:${manifest.at.line}` }));
}

/** For a folder with a kustomization, only that file is listed. */
function listManifestFiles({ context: { root, cluster } }: ManifestsStage, start: string): string[] {
  const realRoot = realpathSync.native(root);
  const assets = cluster.assets.dir ?? posix.join(cluster.dir, "assets");
  const visited = new Set<string>();

  const walk = (path: string): string[] => {
    const stats = statSync(join(root, path), { throwIfNoEntry: false });
    if (path !== start && !stats?.isDirectory() && (!MANIFEST_FILE.test(path) || SPEC_FILE.test(path))) return [];
    if (!stats) {
      const fix = "Point `path` at a file or a folder, relative to the spec, and fix any broken link.";
      throw new Problem({ at: { file: cluster.file }, what: `${path} does not exist.`, fix });
    }
    const real = relative(realRoot, realpathSync.native(join(root, path)));
    if (real.split(sep)[0] === ".." || isAbsolute(real)) {
      throw new Problem({ at: { file: path }, what: "This link leads out of the repository.", fix: "Remove it." });
    }
    if (visited.has(real)) return [];
    visited.add(real);
    if (!stats.isDirectory()) return [path];

    const names = readdirSync(join(root, path)).sort();
    const kustomization = KUSTOMIZATION_NAMES.find((name) => names.includes(name));
    if (kustomization) return [posix.join(path, kustomization)];
    const children = names.filter((name) => !name.startsWith(".")).map((name) => posix.join(path, name));
    return children.filter((child) => child !== assets && !cluster.bases?.includes(child)).flatMap(walk);
  };
  return walk(start);
}

async function kustomize(stage: ManifestsStage, file: string, attempt: AttemptContext): Promise<SourceManifest[]> {
  const has = (program: string) => stage.shell.which(program, attempt.env);
  const run = (await has("kustomize")) ? ["kustomize", "build", "."] : ["kubectl", "kustomize", "."];
  if (run[0] === "kubectl" && !(await has("kubectl"))) {
    const what = "A kustomization needs kustomize or kubectl, and neither is on PATH.";
    throw new Problem({ at: { file }, what, fix: "Install one of them." });
  }
  const manifests = await readCommandOutput(stage, { run, dir: posix.dirname(file), name: "kustomize", file }, attempt);
  if (manifests.length > 0) return manifests;
  throw new Problem({ at: { file }, what: "This kustomization builds no object.", fix: "List its resources." });
}

/** The output may hold secrets that are not registered for redaction yet, so it is never printed. */
async function readCommandOutput(
  { context, shell }: ManifestsStage,
  { run, dir, name, file }: { run: string | string[]; dir: string; name: string; file: string },
  { env, signal }: AttemptContext,
): Promise<SourceManifest[]> {
  const { code, stdout, stderr } = await shell.run({ run, cwd: join(context.root, dir), env, signal });
  if (code !== 0) {
    const summary = `${name} ${code === null ? "was stopped" : `failed with exit code ${code}`}.`;
    throw new DiagnosticsError([{ summary, detail: stderr.trim().slice(-4000), at: { file } }]);
  }
  const describeLine = (line?: number) => `line ${line} of the output of ${name}`;
  try {
    return parseManifests(file, stdout).map(({ object, at }) => ({
      object,
      at: { file },
      where: describeLine(at.line),
    }));
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    throw new Problem(
      error.findings.map(({ at, what, fix }) => ({ at: { file }, what: `On ${describeLine(at?.line)}: ${what}`, fix })),
    );
  }
}
