import { root, startStory } from "./story.ts";

export const TEMPLATE = "try/try.slipway.yaml";

/** `spec` and `terraform` add keys at their levels. Each preview's state is that of a cluster of its name. */
export function templateFiles(resources, { name = "try", spec = {}, terraform = {}, more = "" } = {}) {
  const stages = [{ name: "infra", terraform: { backendConfig: { path: "/states/{cluster}.tfstate" }, ...terraform } }];
  const text = JSON.stringify({ name, preview: { ttl: "8h" }, stages, ...spec }, null, 2);
  return { [`${name}/${name}.slipway.yaml`]: text, [`${name}/main.tf`]: root(resources, more) };
}

export const editOf = (resources, more = "") => ({ "try/main.tf": root(resources, more) });

/** A story whose default branch has the template `try`. */
export function startPreviewStory(files = {}) {
  const story = startStory({ ...templateFiles({ a: "1" }), ...files });
  const asked = async (changes = editOf({ a: "2" })) => {
    const number = await story.open(changes);
    await story.say(number, "alice", "/preview");
    return number;
  };
  return {
    ...story,
    /** A pull request with the plan of its preview. */
    asked,
    /** A pull request whose preview bob has approved. */
    async previewed(changes?) {
      const number = await asked(changes);
      const ran = await story.say(number, "bob", "/approve");
      if (ran.result !== "applied") throw new Error(`No preview was created:\n${ran.summary.join("\n")}\n${ran.log}`);
      return number;
    },
    close(number) {
      story.github.close(number);
      return story.run(story.github.closed(number));
    },
    sweep: () => story.run(story.github.schedule()),
    running: (number) => story.inputs(`try-pr-${number}`),
    /** All that there is of a preview: its objects, its record and its branch. */
    traces: (number) => [
      ...Object.keys(story.inputs(`try-pr-${number}`)),
      ...(story.record(`try-pr-${number}`) ? ["record"] : []),
      ...story.github.branches().filter((branch) => branch.endsWith(`/try-pr-${number}`)),
    ],
  };
}
