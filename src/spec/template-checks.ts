// What a spec with `preview` may not say, and what other specs may not say of it.
import { parsePreviewName, previewName } from "../model/preview.ts";
import type { Finding } from "../model/problem.ts";
import type { NamedSpec } from "./cross-spec-checks.ts";
import { listNamedClusters } from "./dependency-checks.ts";
import type { YamlDocument } from "./document.ts";
import { LIMITS } from "./limits.ts";
import { quote } from "./suggest.ts";

/** A template is checked with the name that this pull request's preview would have. */
export const HIGH_PULL_NUMBER = 9_999_999;
const MAX_NAME_LENGTH = LIMITS.nameLength - previewName("", HIGH_PULL_NUMBER).length;

export function isTemplate(document: YamlDocument): boolean {
  return document.get(["preview"]) !== undefined;
}

/** `filledAs` is the name that stands for `{cluster}` in the document. */
export function checkTemplate(document: YamlDocument, filledAs: string): Finding[] {
  if (!isTemplate(document)) return [];
  const refuse = (key: string, isWrong: (value: string) => boolean, what: string, fix: string) =>
    document.texts(key).flatMap(({ path, value }) => (isWrong(value) ? document.finding(path, what, fix) : []));
  const workspace = "Each preview has the Terraform workspace of its own name.";
  return [
    ...refuse(
      "name",
      (name) => name.length > MAX_NAME_LENGTH,
      "The name leaves no room for a pull request's number.",
      `Use up to ${MAX_NAME_LENGTH} characters in a spec with "preview".`,
    ),
    ...refuse(
      "state",
      (state) => state !== "present",
      'A spec with "preview" is a template, and has no cluster to remove.',
      "Delete the spec. Its previews are still torn down, each with its own code.",
    ),
    ...refuse(
      "renamedFrom",
      () => true,
      'A spec with "preview" is a template, and cannot take over a cluster.',
      'Remove "renamedFrom". Previews of the old name are still torn down.',
    ),
    ...refuse(
      "stages.*.state",
      (state) => state === "abandoned",
      "A preview is always torn down whole, so no stage of it can be abandoned.",
      "Write `state: absent`, or remove the key.",
    ),
    ...refuse("stages.*.terraform.workspace", (name) => name !== filledAs, workspace, 'Remove "workspace".'),
    ...refuse("env.TF_WORKSPACE", (name) => name !== filledAs, workspace, 'Remove "TF_WORKSPACE".'),
    ...refuse(
      "assets.dir",
      (dir) => dir !== "",
      "The previews would all write to this one folder.",
      'Remove "dir". Each preview then gets a folder of its own.',
    ),
  ];
}

/** A template never runs, so nothing can wait for it or read it. Its previews' names are taken. */
export function checkTemplateUses(specs: NamedSpec[]): Finding[] {
  const templates = specs.filter(({ document }) => isTemplate(document));
  if (templates.length === 0) return [];
  const find = (name = "") => templates.find((one) => one.name.toLowerCase() === name.toLowerCase());
  return specs.flatMap(({ document }) => [
    ...listNamedClusters(document)
      .filter(({ value }) => find(value)?.name === value)
      .map(({ path, value }) =>
        document.finding(
          path,
          `${quote(value)} is a template for previews, and is never applied itself.`,
          "Name a cluster whose spec has no `preview`.",
        ),
      ),
    ...[...document.texts("name"), ...document.texts("renamedFrom")].flatMap(({ path, value }) => {
      const template = find(parsePreviewName(value.toLowerCase())?.template);
      const what = `The name ${quote(value)} is that of a preview of ${template?.document.file}.`;
      return template ? document.finding(path, what, 'Choose one that does not end in "-pr-" and a number.') : [];
    }),
  ]);
}
