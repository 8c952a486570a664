import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, posix, relative, sep } from "node:path";
import { Failure } from "../../kube/failure.ts";
import { readManifests } from "../../kube/manifests.ts";
import type { Manifest } from "../../kube/object.ts";
import type { AttemptContext } from "../../model/engine.ts";
import { Problem, type Finding } from "../../model/problem.ts";
import type { Site } from "./site.ts";

const KUSTOMIZATIONS = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const MANIFEST = /\.(?:ya?ml|json)$/i;
const SPEC = /\.slipway\.ya?ml$/;

export interface Written extends Manifest {
  /** Its place in words, also when that is in a command's output. */
  where: string;
}

/** A stage's objects. No objects at all is an error: it is far more often a fault than a wish to delete everything. */
export async function readSource(site: Site, attempt: AttemptContext): Promise<Written[]> {
  const { cluster } = site.context;
  const { source } = site.settings;
  const written =
    "path" in source
      ? await readPath(site, source.path, attempt)
      : await readOutput(site, { run: source.render, dir: cluster.dir, name: "`render`", file: cluster.file }, attempt);
  if (written.length > 0) return written;
  throw new Problem({
    at: { file: cluster.file },
    what: "path" in source ? `There is no object in ${source.path}.` : "`render` printed no object.",
    fix: "Nothing is pruned for that. To remove all of a stage's objects, give it `state: absent`.",
  });
}

async function readPath(site: Site, path: string, attempt: AttemptContext): Promise<Written[]> {
  const written: Written[][] = [];
  const findings: Finding[] = [];
  for (const file of filesAt(site, path)) {
    try {
      written.push(await readFile(site, file, attempt));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      findings.push(...error.findings);
    }
  }
  if (findings.length > 0) throw new Problem(findings);
  return written.flat();
}

async function readFile(site: Site, file: string, attempt: AttemptContext): Promise<Written[]> {
  if (KUSTOMIZATIONS.includes(posix.basename(file))) return kustomize(site, file, attempt);
  const manifests = readManifests(file, readFileSync(join(site.context.root, file)));
  return manifests.map((manifest) => ({ ...manifest, where: `${file}:${manifest.at.line}` }));
}

/** A folder with a kustomization stands for that file alone. */
function filesAt({ context: { root, cluster } }: Site, start: string): string[] {
  const realRoot = realpathSync.native(root);
  const assets = cluster.assets.dir ?? posix.join(cluster.dir, "assets");
  const seen = new Set<string>();

  const visit = (path: string): string[] => {
    const stats = statSync(join(root, path), { throwIfNoEntry: false });
    if (path !== start && !stats?.isDirectory() && (!MANIFEST.test(path) || SPEC.test(path))) return [];
    if (!stats) {
      const fix = "Point `path` at a file or a folder, relative to the spec, and mend any broken link.";
      throw new Problem({ at: { file: cluster.file }, what: `${path} does not exist.`, fix });
    }
    const real = relative(realRoot, realpathSync.native(join(root, path)));
    if (real.split(sep)[0] === ".." || isAbsolute(real)) {
      throw new Problem({ at: { file: path }, what: "This link leads out of the repository.", fix: "Remove it." });
    }
    if (seen.has(real)) return [];
    seen.add(real);
    if (!stats.isDirectory()) return [path];

    const names = readdirSync(join(root, path)).sort();
    const kustomization = KUSTOMIZATIONS.find((name) => names.includes(name));
    if (kustomization) return [posix.join(path, kustomization)];
    const children = names.filter((name) => !name.startsWith(".")).map((name) => posix.join(path, name));
    return children.filter((child) => child !== assets).flatMap(visit);
  };
  return visit(start);
}

async function kustomize(site: Site, file: string, attempt: AttemptContext): Promise<Written[]> {
  const has = (program: string) => site.shell.which(program, attempt.env);
  const run = (await has("kustomize")) ? ["kustomize", "build", "."] : ["kubectl", "kustomize", "."];
  if (run[0] === "kubectl" && !(await has("kubectl"))) {
    const what = "A kustomization needs kustomize or kubectl, and neither is on PATH.";
    throw new Problem({ at: { file }, what, fix: "Install one of them." });
  }
  const written = await readOutput(site, { run, dir: posix.dirname(file), name: "kustomize", file }, attempt);
  if (written.length > 0) return written;
  throw new Problem({ at: { file }, what: "This kustomization gives no object.", fix: "List its resources." });
}

/** The output may hold secrets that nobody has named yet, so it is never printed. */
async function readOutput(
  { context, shell }: Site,
  { run, dir, name, file }: { run: string | string[]; dir: string; name: string; file: string },
  { env, signal }: AttemptContext,
): Promise<Written[]> {
  const { code, stdout, stderr } = await shell.run({ run, cwd: join(context.root, dir), env, signal });
  if (code !== 0) {
    const summary = `${name} ${code === null ? "was stopped" : `failed with exit code ${code}`}.`;
    throw new Failure([{ summary, detail: stderr.trim().slice(-4000), at: { file } }]);
  }
  const place = (line?: number) => `line ${line} of the output of ${name}`;
  try {
    return readManifests(file, stdout).map(({ object, at }) => ({ object, at: { file }, where: place(at.line) }));
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    throw new Problem(
      error.findings.map(({ at, what, fix }) => ({ at: { file }, what: `On ${place(at?.line)}: ${what}`, fix })),
    );
  }
}
