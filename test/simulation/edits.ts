import { fileOf, OBJECTS, SETTINGS, textOf } from "./cloud.ts";
import type { Edits } from "./git.ts";
import { DEPENDENT_STAGE, editSpec, isIgnored, renameEdits, SCRIPT_STAGE } from "./specs.ts";
import type { World } from "./world.ts";

/** What a commit on top of `parent` changes: a few objects, or now and then the last cluster's whole existence. */
export function drawEdits(world: World, parent = world.git.tip): Edits {
  const { random, git, clusters, stages, cloud, options } = world;
  if (options.edits) return options.edits;
  // A stage cannot be planned, not even for its teardown, while an output that it reads has never been stored.
  if (random.chance(0.04) && (!(world.varsFrom || world.upstream) || cloud.outputs.size > 0)) {
    world.count("teardown");
    return editSpec(git.get(parent).files, clusters.at(-1)!, { state: "absent" });
  }
  const edits = drawObjectEdits(world, stages);
  if (world.upstream && random.chance(0.5)) edits[fileOf("aa/infra/x", "size")] = textOf(random.between(2, 4));
  if (!world.varsFrom || random.chance(0.5)) return edits;
  // A new output defers the stage that reads it, which here has something to create too.
  const added = fileOf(`${DEPENDENT_STAGE}/y`, "size");
  return { ...edits, [fileOf("aa/infra/x", "size")]: textOf(random.between(2, 4)), [added]: textOf(1) };
}

export function drawObjectEdits({ random, git }: World, stages: string[]): Edits {
  const edits: Edits = {};
  for (let count = random.pick([1, 2, 2, 3]); count > 0; count--) {
    const stage = random.pick(stages);
    const key = `${stage}/${random.pick(OBJECTS)}`;
    const declared = fileOf(key, "size") in git.get(git.tip).files;
    // A provisioner shows in no plan.
    if (random.chance(0.08)) edits[`${stage}/hook.tf`] = textOf(random.between(1, 9));
    else if (declared && random.chance(0.2)) edits[fileOf(key, "size")] = undefined;
    else edits[fileOf(key, declared ? random.pick(SETTINGS) : "size")] = textOf(random.between(2, 4));
  }
  return edits;
}

/** If this creation fails and leaves its object tainted, the script's plan prints a line that nobody approved. */
export const SCRIPT_CREATION: Edits = { [fileOf(`${SCRIPT_STAGE}/y`, "size")]: textOf(2) };

/** The file that schedules put under `ignore`. It runs in an apply, and shows in no plan. */
export const HOOK = "aa/infra/hook.tf";

export function drawHookEdit({ random }: World): Edits {
  return { [HOOK]: textOf(random.between(10, 99)) };
}

/** Begins to ignore the hook, or ends that. */
export function toggleIgnore({ git }: World): Edits {
  const { files } = git.get(git.tip);
  return editSpec(files, "aa", { ignore: isIgnored(files, "aa", HOOK) ? undefined : [HOOK] });
}

/** A rename, alone or with other changes. */
export function drawRename(world: World): Edits {
  const { random, git, clusters, stages } = world;
  const rename = renameEdits(git.get(git.tip).files, random.pick(clusters), clusters);
  return { ...rename, ...(random.chance(0.5) && drawObjectEdits(world, stages)) };
}

export function describeEdits(edits: Edits): string {
  const summarise = (text: string) => text.match(/^# \d+|absent|ignore|\b\w\w2\b/g)?.join(" ") ?? "restored";
  return Object.entries(edits)
    .map(([path, text]) => `${path} ${text ? summarise(text) : "removed"}`)
    .join(", ");
}
