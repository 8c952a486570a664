import { clusterFiles, policyOf, root, startStory } from "./story.ts";

export const HOUR = 3600;
export const DAY = 24 * HOUR;

/** Staging, and prod after it, both at version 1 before the policy's files arrive. It is Tuesday 2030-01-01, just after midnight. */
export async function startPromotion(rules: object[] | string) {
  const story = startStory();
  await story.ship({
    ...clusterFiles({ version: "1" }, { name: "staging" }),
    ...clusterFiles({ version: "1" }, { spec: { after: ["staging"] } }),
  });
  await story.ship(typeof rules === "string" ? { ".github/slipway.yaml": rules } : policyOf(...rules));
  return {
    ...story,
    versions: () => [story.inputs("staging").version, story.inputs("prod").version],
    /** Lets time pass, and gives the scheduled run that follows. */
    after(seconds: number) {
      story.github.advance(seconds);
      return story.run(story.github.schedule());
    },
    outcomes: (number: number) => story.github.botComments(number).filter((body) => body.includes("slipway:outcome")),
  };
}

export function bump(version: string, names = ["staging", "prod"]) {
  return Object.fromEntries(names.map((name) => [`${name}/main.tf`, root({ version })]));
}
