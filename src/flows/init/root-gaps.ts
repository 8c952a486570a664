import { isAutoLoadedVarFile } from "../../inputs/filter.ts";
import { decodeText } from "../../lib/text.ts";
import type { Layout } from "../../spec/layout.ts";
import { childPath } from "../../spec/paths.ts";
import { addRemark, listSome, type SpecDraft } from "./draft.ts";
import { readTextFiles } from "./repository-files.ts";
import { listAssignedKeys } from "./settings-files.ts";
import type { TerraformFolder } from "./terraform-folders.ts";

/** How a file that git-crypt has locked begins, once it is read as text. */
const GIT_CRYPT = decodeText(Buffer.from("\0GITCRYPT\0"));

/** Marks what a root needs for its plan, and the repository does not hold. */
export async function markRootGaps(
  layout: Layout,
  draft: SpecDraft,
  { dir, backend, variables }: TerraformFolder,
): Promise<void> {
  const keys = Object.keys(draft.settings);
  if (!backend)
    addRemark(
      draft,
      "WARNING",
      "It has no backend, so its state is a local file. The CLI can use it; the action needs a remote backend.",
    );
  const backendFiles = await readTextFiles(layout, [draft.settings.backendConfig?.value ?? []].flat());
  const inFiles = backendFiles.flatMap(listAssignedKeys);
  const lacks = backend?.lacks.filter((key) => !inFiles.includes(key) && !keys.includes(`backendConfig.${key}`)) ?? [];
  draft.isStateUnknown = lacks.length > 0;
  if (draft.isStateUnknown)
    addRemark(
      draft,
      "GUESS",
      `Its backend block leaves out ${listSome(lacks)}. Put what you pass to \`init\` under \`backendConfig\`.`,
    );

  const loaded = [...layout.names(dir)].filter(isAutoLoadedVarFile).map((name) => childPath(dir, name));
  const files = await readTextFiles(layout, [...loaded, ...[draft.settings.varFiles?.value ?? []].flat()]);
  if (files.some(({ text }) => text.startsWith(GIT_CRYPT))) {
    return addRemark(
      draft,
      "GUESS",
      "Its var files are encrypted with git-crypt. Add a `setup` command that unlocks them.",
    );
  }
  const given = new Set([
    ...files.flatMap(listAssignedKeys),
    ...keys.map((key) => key.replace(/^vars\.|^env\.TF_VAR_/, "=")),
  ]);
  const unset = [...variables].filter(
    ([name, hasDefault]) => !hasDefault && !given.has(name) && !given.has(`=${name}`),
  );
  if (unset.length === 0) return;
  const names = listSome(unset.map(([name]) => name));
  addRemark(
    draft,
    "GUESS",
    `The repository gives no value for ${names}. Set \`vars\`, or TF_VAR_ variables in the job.`,
  );
}
