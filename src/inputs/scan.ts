import { posix } from "node:path";
import { memoizeAsync } from "../lib/memoize.ts";
import { matchesPattern } from "../lib/pattern.ts";
import { decodeText } from "../lib/text.ts";
import { memoizeByBlob } from "../spec/parse-cache.ts";
import type { Layout } from "../spec/layout.ts";
import { childPath, escapeGlob, isTerraformSource, isWithin } from "../spec/paths.ts";
import { commandReferences } from "./commands.ts";
import { isLoadedVarFile, type Filter, type FolderKind } from "./filter.ts";
import { search } from "./globs.ts";
import { CHART_FILES, KUSTOMIZATIONS, parseChart, parseChartTemplate, parseKustomization } from "./kubernetes.ts";
import { ANY, CLUSTER, distinct, HERE, ROOT, WORKSPACE, type Reference } from "./reference.ts";
import { parseTerraform, type TerraformFile } from "./terraform.ts";

/** One piece of work. It is done once for a tree, however many clusters lead to it. */
export type Visit =
  | { to: "folder"; dir: string; kind: FolderKind; nested?: true }
  | { to: "module"; dir: string; cwd: string }
  | { to: "kustomization" | "chart" | "versions"; dir: string }
  | { to: "script" | "values"; file: string; here: string; cwd: string }
  | { to: "glob"; glob: string }
  | { to: "pattern"; pattern: string; read: boolean }
  | { to: "reference"; reference: Reference; from: Origin };

/** Where a reference was found, and the folder that its reader runs in. */
export interface Origin {
  by: "terraform" | "command" | "kubernetes";
  here: string;
  cwd: string;
}

export interface Found {
  files: string[];
  next: Visit[];
}

const readTerraform = memoizeByBlob(parseTerraform);
const readKustomization = memoizeByBlob(parseKustomization);
const readChart = memoizeByBlob(parseChart);
const readChartTemplate = memoizeByBlob(parseChartTemplate);
const readScript = memoizeByBlob((_file, bytes) =>
  bytes.length > 1024 * 1024 || bytes.includes(0) ? [] : commandReferences(decodeText(bytes)),
);
const namesEngine = memoizeByBlob(
  (file, bytes) => file.endsWith("-version") || /terraform|opentofu/.test(decodeText(bytes)),
);

const VERSION_FILES = [".terraform-version", ".opentofu-version", ".tool-versions", "mise.toml", ".mise.toml"];
const SCRIPT = /\.(?:sh|bash|zsh|py|rb|ps1|[cm]?js)$/;
const TEMPLATE = /\.(?:tftpl|tpl|tmpl)$/;

/** Follows folders and references through one tree. */
export class Scan {
  readonly layout: Layout;
  readonly filter: Filter;
  readonly #visits = new Map<string, Promise<Found>>();
  readonly #modules = new Map<string, Promise<TerraformFile>>();

  constructor(layout: Layout, filter: Filter) {
    this.layout = layout;
    this.filter = filter;
  }

  visit(key: string, visit: Visit): Promise<Found> {
    return memoizeAsync(this.#visits, key, async () => {
      const found: Found = { files: [], next: [] };
      await this.#do(found, visit);
      return found;
    });
  }

  /** Takes in the symlinks on the way to a path, and the submodule that it may lie in. */
  reach(found: Found, path: string) {
    const target = this.layout.resolve(path);
    const passed = target.kind === "submodule" ? [...target.links, target.path] : target.links;
    found.files.push(...passed.filter((link) => this.filter.admits(link, true)));
    return target;
  }

  /** The visit for a folder that kustomize or Helm reads as a unit. */
  unit(dir: string): Visit | undefined {
    const names = this.layout.names(dir);
    if (KUSTOMIZATIONS.some((name) => names.has(name))) return { to: "kustomization", dir };
    return names.has("Chart.yaml") ? { to: "chart", dir } : undefined;
  }

  follow(found: Found, reference: Reference, from: Origin): void {
    const { path, read } = reference;
    if (path.includes(WORKSPACE) || path.includes(CLUSTER)) {
      found.next.push({ to: "reference", reference, from });
      return;
    }
    const anchor = path.startsWith(HERE) ? from.here : path.startsWith(ROOT) ? from.cwd : undefined;
    // Which folder a plain path is joined to is not always plain to see, so both are tried.
    for (const base of anchor ? [anchor] : new Set([from.cwd, from.here])) {
      const rest = anchor ? path.slice(1) : path;
      if (!rest.includes(ANY)) this.#path(found, `${base}/${rest}`, reference, from);
      else if (/(?:^|\/)\*$/.test(rest) && rest.indexOf(ANY) === rest.length - 1) {
        this.#path(found, `${base}/${rest.slice(0, -1)}`, { ...reference, folder: true }, from);
      } else found.next.push({ to: "pattern", pattern: posix.join(base, rest), read: read && from.by !== "command" });
    }
  }

  #path(found: Found, written: string, { read, folder }: Reference, from: Origin): void {
    const { kind, path } = this.reach(found, written);
    if (kind === "folder" && folder) this.#namedFolder(found, path, from);
    if (kind !== "file") return;
    const isScript = SCRIPT.test(path) || this.layout.tree.files.get(path)?.kind === "executable";
    if (!this.filter.admits(path, read || isScript)) return;
    found.files.push(path);
    const { here, cwd } = from;
    if (from.by === "terraform" && TEMPLATE.test(path)) found.next.push({ to: "values", file: path, here, cwd });
    else if (from.by !== "kubernetes" && isScript)
      found.next.push({ to: "script", file: path, here: posix.dirname(path), cwd });
  }

  #namedFolder(found: Found, dir: string, { by, here, cwd }: Origin): void {
    const unit = this.unit(dir);
    const around = isWithin(here, dir) || isWithin(cwd, dir);
    const isModule = this.layout.holds(dir, isTerraformSource);
    if (unit) found.next.push(unit);
    // A folder around the reader is named to find the way, as in `ROOT=$(dirname "$0")/..`, not to be read whole.
    else if (around && by === "command") return;
    else if (isModule && by === "command") found.next.push({ to: "module", dir, cwd: dir });
    else if (by !== "terraform") found.next.push({ to: "folder", dir, kind: "manifests" });
    else found.next.push({ to: "folder", dir, kind: around || isModule ? "terraform" : "data" });
  }

  async #do(found: Found, visit: Visit): Promise<void> {
    const followAll = (references: Reference[], from: Origin) => {
      for (const reference of references) this.follow(found, reference, from);
    };
    switch (visit.to) {
      case "folder":
        return this.#folder(found, visit.dir, visit.kind, !visit.nested);
      case "versions":
        return this.#versions(found, visit.dir);
      case "glob":
        return this.#glob(found, visit.glob);
      case "pattern":
        return this.#pattern(found, visit.pattern, visit.read);
      case "reference":
        return this.follow(found, visit.reference, visit.from);
      case "script":
        return followAll(await readScript(this.layout, visit.file, visit.file), { ...visit, by: "command" });
      case "values": {
        const { references } = await readTerraform(this.layout, visit.file, visit.file);
        return followAll(references, { ...visit, by: "terraform" });
      }
      case "module": {
        const { dir, cwd } = visit;
        const { modules, references } = await this.#module(dir);
        found.next.push({ to: "folder", dir, kind: "terraform" });
        for (const source of modules) {
          for (const path of this.#moduleFolders(found, `${dir}/${source}`))
            found.next.push({ to: "module", dir: path, cwd });
        }
        return followAll(references, { by: "terraform", here: dir, cwd });
      }
      case "kustomization":
      case "chart": {
        const { to, dir } = visit;
        found.next.push({ to: "folder", dir, kind: to });
        const references = to === "chart" ? await this.#chart(found, dir) : await this.#kustomization(found, dir);
        return followAll(references, { by: "kubernetes", here: dir, cwd: dir });
      }
    }
  }

  async #parseAll<T>(paths: string[], read: (layout: Layout, file: string, real: string) => Promise<T>): Promise<T[]> {
    const targets = paths.map((file) => ({ file, ...this.layout.resolve(file) }));
    return Promise.all(
      targets.filter(({ kind }) => kind === "file").map(({ file, path }) => read(this.layout, file, path)),
    );
  }

  #module(dir: string): Promise<TerraformFile> {
    return memoizeAsync(this.#modules, dir, async () => {
      const names = [...this.layout.names(dir)].filter((name) => isTerraformSource(name) || isLoadedVarFile(name));
      const files = await this.#parseAll(
        names.map((name) => childPath(dir, name)),
        readTerraform,
      );
      const modules = new Set(files.flatMap((file) => file.modules));
      // A module's `source` is relative to its caller alone, so it is not tried as a path as well.
      const references = files
        .flatMap((file) => file.references)
        .filter(({ path }) => !modules.has(path) || this.layout.resolve(`${dir}/${path}`).kind !== "folder");
      return { modules: [...modules], references: distinct(references) };
    });
  }

  /** OpenTofu lets a variable stand in a module's source. */
  #moduleFolders(found: Found, source: string): string[] {
    const pattern = posix.normalize(source.replaceAll(WORKSPACE, ANY)).replace(/\/$/, "");
    if (!pattern.includes(ANY)) {
      const { kind, path } = this.reach(found, source);
      return kind === "folder" ? [path] : [];
    }
    const sources = this.#matches(found, `${pattern}/*`).filter(isTerraformSource);
    return [...new Set(sources.map((path) => posix.dirname(path)))];
  }

  async #kustomization(found: Found, dir: string): Promise<Reference[]> {
    for (const name of KUSTOMIZATIONS)
      this.follow(found, { path: name, read: true, folder: false }, { by: "kubernetes", here: dir, cwd: dir });
    return (
      await this.#parseAll(
        KUSTOMIZATIONS.map((name) => childPath(dir, name)),
        readKustomization,
      )
    ).flat();
  }

  async #chart(found: Found, dir: string): Promise<Reference[]> {
    for (const name of this.layout.names(childPath(dir, "charts"))) {
      const { kind, path } = this.reach(found, `${dir}/charts/${name}`);
      if (kind === "folder") found.next.push({ to: "chart", dir: path });
    }
    const lists = await Promise.all([
      this.#parseAll(
        CHART_FILES.map((name) => childPath(dir, name)),
        readChart,
      ),
      this.#parseAll(this.layout.below(childPath(dir, "templates")), readChartTemplate),
    ]);
    return lists.flat(2);
  }

  #folder(found: Found, dir: string, kind: FolderKind, top: boolean): void {
    for (const name of this.layout.names(dir)) {
      const entry = childPath(dir, name);
      const target = this.layout.resolve(entry);
      if (target.kind !== "folder") {
        if (!this.filter.admitsIn(kind, entry, top)) continue;
        this.reach(found, entry);
        if (target.kind === "file" && (target.path === entry || this.filter.admits(target.path, true)))
          found.files.push(target.path);
      } else if (!this.#standsAlone(target.path, kind) && !this.filter.isAsset(`${entry}/`)) {
        this.reach(found, entry);
        const unit = kind === "manifests" ? this.unit(target.path) : undefined;
        if (unit) found.next.push(unit);
        // Only a symlink can lead round in a circle, and a visit is never made twice.
        if (target.path === entry) this.#folder(found, entry, kind, false);
        else found.next.push({ to: "folder", dir: target.path, kind, nested: true });
      }
    }
  }

  /** A nested root, module or overlay, like the workflows, is read only by those who refer to it. */
  #standsAlone(dir: string, kind: FolderKind): boolean {
    if (dir === ".github" && kind !== "data") return true;
    if (kind === "kustomization" && this.unit(dir)?.to === "kustomization") return true;
    return (kind === "terraform" || kind === "kustomization") && this.layout.holds(dir, isTerraformSource);
  }

  async #versions(found: Found, dir: string): Promise<void> {
    for (const name of VERSION_FILES.filter((known) => this.layout.names(dir).has(known))) {
      const { kind, path } = this.reach(found, childPath(dir, name));
      if (kind !== "file" || !this.filter.admits(path, true)) continue;
      if (await namesEngine(this.layout, name, path)) found.files.push(path);
    }
  }

  #glob(found: Found, glob: string): void {
    for (const { path, links } of search(this.layout, glob, this.filter.matcher(glob))) {
      found.files.push(...[path, ...links].filter((file) => this.filter.admits(file, true)));
    }
  }

  #pattern(found: Found, pattern: string, read: boolean): void {
    for (const path of this.#matches(found, pattern)) if (this.filter.admitsMatch(path, read)) found.files.push(path);
  }

  #matches(found: Found, pattern: string): string[] {
    const matches = search(this.layout, escapeGlob(pattern.slice(0, pattern.indexOf(ANY))) + ANY, (path) =>
      matchesPattern(pattern, path),
    );
    for (const { links } of matches) found.files.push(...links.filter((link) => this.filter.admits(link, true)));
    return matches.map(({ path }) => path);
  }
}
