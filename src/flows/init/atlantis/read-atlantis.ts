import picomatch from "picomatch";
import { globMatcher } from "../../../inputs/globs.ts";
import { readUnit } from "../../../inputs/read-unit.ts";
import { UNIT_FILE } from "../../../lib/terragrunt/paths.ts";
import { decodeText } from "../../../lib/text.ts";
import { unlessThrown } from "../../../lib/unless-thrown.ts";
import { parseLenientYaml } from "../../../lib/yaml-events.ts";
import { Problem } from "../../../model/problem.ts";
import { isMapping, type YamlDocument } from "../../../spec/document.ts";
import type { Layout } from "../../../spec/layout.ts";
import { fromRoot, isTerraformSource } from "../../../spec/paths.ts";
import { readYaml } from "../../../spec/yaml.ts";
import { listSome, newDraft, type SpecDraft } from "../draft.ts";
import { draftUnit } from "../find-units.ts";
import { describeOtherKeys, textsAt, type AtlantisProject } from "./carry-over.ts";
import { carryOrder, carryProject } from "./project.ts";

export async function readAtlantisFile(layout: Layout): Promise<YamlDocument | undefined> {
  const file = ["atlantis.yaml", "atlantis.yml"].find((name) => layout.resolve(name).kind === "file");
  if (!file) return undefined;
  const text = decodeText(await layout.tree.read(layout.resolve(file).path));
  const { document, findings } = readYaml(file, Buffer.from(unlessThrown(() => parseLenientYaml(text).text) ?? text));
  const projects = document?.get(["projects"]) ?? [];
  if (document && !(isMapping(document.data ?? {}) && Array.isArray(projects) && projects.every(isMapping)))
    findings.push(
      document.finding(["projects"], "This is not a list of Atlantis projects.", "Correct the file, or remove it."),
    );
  if (!document || findings.length > 0) throw new Problem(findings);
  return document;
}

/** What Atlantis applies: its projects, and those of the `found` drafts that it would discover by itself. */
export async function draftAtlantisProjects(
  layout: Layout,
  document: YamlDocument,
  found: SpecDraft[],
): Promise<{ drafts: SpecDraft[]; notes: string[] }> {
  const notes = describeOtherKeys(document, [], ["version", "projects", "workflows", "autodiscover"]).map(
    (text) => `Not carried over from ${document.file}: ${text}`,
  );
  const foundDirs = [...new Set(found.map(({ dir }) => dir))];
  const projects: AtlantisProject[] = [];
  const listed = document.select("projects.*");
  for (const { path } of listed) {
    const [written = "."] = textsAt(document, [...path, "dir"]);
    const dir = fromRoot(".", written.replace(/^\/+/, ""));
    const isGlob = /[*?[]/.test(dir) && layout.resolve(dir).kind !== "folder";
    const matches = picomatch(dir, { dot: true });
    const drafts = await Promise.all(
      (isGlob ? foundDirs.filter((one) => matches(one)) : [dir]).map((one) => draftFolder(layout, one, found)),
    );
    const usable = drafts.filter((draft) => draft !== undefined);
    if (usable.length === 0)
      notes.push(
        `Not carried over from ${document.file}:${document.locate(path).line}: the project in ${written}, where there is no root or unit.`,
      );
    projects.push(...usable.map((draft) => ({ layout, document, path, draft })));
  }
  for (const project of projects) carryProject(project);
  for (const project of projects) carryOrder(project, projects);

  const [mode = "auto"] = textsAt(document, ["autodiscover", "mode"]);
  const ignored = textsAt(document, ["autodiscover", "ignore_paths"]).map(globMatcher);
  const covered = new Set(projects.map(({ draft }) => draft.dir));
  const isDiscovered = (dir: string) =>
    (mode === "enabled" || listed.length === 0) && !ignored.some((matches) => matches(dir));
  const others = found.filter(({ dir }) => !covered.has(dir));
  const left = [...new Set(others.map(({ dir }) => dir))].filter((dir) => !isDiscovered(dir));
  if (left.length > 0)
    notes.push(
      `No spec was written for roots that Atlantis does not apply: ${listSome(left, 20)}. To get theirs, remove ${document.file} and run this again.`,
    );
  return { drafts: [...projects.map(({ draft }) => draft), ...others.filter(({ dir }) => isDiscovered(dir))], notes };
}

async function draftFolder(layout: Layout, written: string, found: SpecDraft[]): Promise<SpecDraft | undefined> {
  const { kind, path: dir } = layout.resolve(written);
  if (kind !== "folder") return undefined;
  const hasCode = layout.holds(dir, isTerraformSource);
  const unit = layout.names(dir).has(UNIT_FILE) && (await readUnit(layout, dir));
  if (unit) return hasCode || unit.source ? draftUnit(layout, unit) : undefined;
  return hasCode ? newDraft("terraform", dir, { shape: found.find((draft) => draft.dir === dir)?.shape }) : undefined;
}
