import { clusterFiles, policyOf, root, startStory } from "./story.ts";

export const BEFORE_MERGE = { apply: "before-merge", emergency: ["dave"] };

/** The cluster's resource `nodes`, in the file that a pull request of one's own edits. */
export const nodes = (count: string, name = "prod", more = {}) => ({
  [`${name}/main.tf`]: root({ nodes: count, ...more }),
});

/** A resource in a file of its own, so that it conflicts with nothing. */
export const addon = (resource: string, name = "prod") => ({
  [`${name}/${resource}.tf`]: `resource "terraform_data" "${resource}" {\n  input = "on"\n}\n`,
});

/** The clusters run before the rules arrive. By default there are `dev` and `prod`, with one node each. */
export async function startBeforeMerge(rules: object[] = [BEFORE_MERGE], files = {}) {
  const story = startStory();
  await story.ship({ ...clusterFiles({ nodes: "1" }, { name: "dev" }), ...clusterFiles({ nodes: "1" }), ...files });
  await story.ship(policyOf(...rules));
  story.cloud.applies.length = 0;
  const { github } = story;
  return {
    ...story,
    /** Opens a pull request, and has it approved and applied. */
    async reserved(changes) {
      const number = await story.approved(changes);
      await story.say(number, "alice", "/apply");
      return number;
    },
    close(number: number) {
      github.close(number);
      return story.run(github.closed(number));
    },
    holder: (name?: string) => story.record(name)?.reservation?.pull,
    openIssues: () => github.issues().filter(({ open }) => open),
    said: (number: number) => github.botComments(number).join("\n"),
  };
}
