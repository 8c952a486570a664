import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readDashboard } from "../support/dashboard.ts";
import { clusterFiles, POLICY, startStory } from "./harness/story.ts";

const eks = (name: string, version: string, spec = {}) =>
  clusterFiles({}, { name, spec, more: `resource "aws_eks_cluster" "main" {\n  input = "${version}"\n}\n` });
const upgrade = (version: string) => ({
  ...eks("staging", version),
  ...eks("prod", version, { after: ["staging"] }),
});

test("the README shows what the dashboard says", async () => {
  const story = startStory({ [POLICY]: "dashboard: true\nrules: [{ clusters: prod, soak: 24h }]" });
  await story.ship({ ...upgrade("1.31"), ...eks("dev", "1.32") });
  story.github.advance(86_400);
  await story.run(story.github.schedule());
  await story.ship(upgrade("1.32"));
  story.changeByHand("main", "1.31", "dev");
  await story.run(story.github.schedule());

  const table = readDashboard(story.github)
    .body.match(/^\|.*\n/gm)
    .join("");
  expect(readFileSync(new URL("../../README.md", import.meta.url), "utf8")).toContain(`\n\n${table}\n`);
});
