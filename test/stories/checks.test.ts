import { expect, test } from "vitest";
import { recipe } from "../support/recipe.ts";
import { clusterFiles, POLICY, policyOf, startStory } from "./harness/story.ts";

/** Overrides for a run in which each check writes `summary`. `false` still fails. */
const writing = (summary, secret?) => (context) => {
  const { shell, disk, newSecrets } = context.host;
  const run = (command) => disk.write(command.env.SLIPWAY_SUMMARY, summary).then(() => shell.run(command));
  const knowing = () => {
    const secrets = newSecrets();
    if (secret) secrets.add(secret);
    return secrets;
  };
  return { host: { ...context.host, shell: { ...shell, run }, newSecrets: knowing } };
};

async function planned(checks, overrides) {
  const story = startStory(policyOf({ checks }));
  const event = story.github.openPull(clusterFiles({ a: "1" }));
  await story.run(event, overrides);
  return { story, number: event.number, comment: story.planComment(event.number) };
}

test("a failed warn is shown and blocks nothing, and a failed error blocks under its name", async () => {
  const { story, number, comment } = await planned([{ name: "lint", run: "false", level: "warn" }]);
  expect(comment).toContain("Warning: the check `lint` on prod failed, which does not block.");
  await story.say(number, "bob", "/approve");
  expect((await story.run(story.github.merge(number))).result).toBe("applied");

  const blocked = await planned([{ name: "policy", run: "false" }]);
  expect(blocked.comment).toContain("The check `policy` failed");
  expect(blocked.story.gate(blocked.number)).toBe("failure");
});

test("a summary is bounded, stays in its code block, and hides secrets, also where it is cut", async () => {
  const secret = "hunter2-hunter2-hunter2";
  const lines = ["```", "/approve", "@acme/all", `${"x".repeat(290)}${secret}`, ...Array(5000).fill(secret)];
  const { story, number, comment } = await planned(["true"], writing(lines.join("\n"), secret));
  expect(comment).toContain("passed.**\n\n```text\n    ```\n /approve\n@acme/all\n");
  expect(comment).toMatch(/… and [\d,]+ more\n```/);
  expect(comment).not.toContain("hunter");
  expect(comment.length).toBeLessThan(7000);
  expect(story.gate(number)).toBe("pending");

  expect((await planned(["true"], writing("x".repeat(2 ** 20 + 1)))).comment).toContain("is not shown");
});

test("an approval survives a new summary, a name for its check and a new warn, but not a new error", async () => {
  const { story, number } = await planned(["true"], writing("$10"));
  const { github } = story;
  await story.say(number, "bob", "/approve");
  await story.run(github.comment(number, "alice", "/plan"), writing("$11"));
  expect(story.planComment(number)).toContain("$11");
  const gateUnder = async (...checks) => {
    github.push(policyOf({ checks }));
    await story.run(github.review(number, "carol", "commented"));
    return story.gate(number);
  };
  expect(await gateUnder({ name: "cost", run: "true" }, { run: "false", level: "warn" })).toBe("success");
  expect(await gateUnder("true", { name: "new", run: "test 1" })).toBe("pending");
});

test.each([
  [{ name: "lint" }, "run"],
  [{ run: "true", level: "warning" }, '"level" cannot be "warning"'],
  [{ run: "true", levle: "warn" }, 'Did you mean "level"'],
])("the check %j is refused", async (check, words) => {
  const story = startStory();
  const { findings } = await story.run(story.github.openPull(policyOf({ checks: [check] })));
  expect(findings.map(({ what, fix }) => `${what} ${fix}`).join()).toContain(words);
});

test("the recipe's three checks are run", async () => {
  const story = startStory({ [POLICY]: recipe("Lint and cost") });
  await story.open(clusterFiles({ a: "1" }));
  expect(story.commands.map((command) => command.split(" ")[0])).toEqual(["tflint", "trivy", "./ci/cost.sh"]);
});

test("output with CRLF line ends, as trivy's has, is shown without them", async () => {
  const printing = ({ host }) => {
    const run = async () => ({ code: 1, stdout: "first\r\n\r\nsecond\r\n", stderr: "" });
    return { host: { ...host, shell: { ...host.shell, run } } };
  };
  expect((await planned(["scan"], printing)).comment).toContain("- `first`\n- `second`");
});

test("a check that fails on the default branch is no drift, and still blocks the repair of real drift", async () => {
  const story = startStory();
  await story.ship(clusterFiles({ a: "1" }));
  await story.ship(policyOf({ checks: [{ name: "lint", run: "false" }] }));
  expect(await story.run(story.github.schedule())).toMatchObject({ result: "no-changes", code: 0 });
  expect(story.github.issues()).toEqual([]);

  story.changeByHand("a", "9");
  await story.run(story.github.schedule());
  const { issue } = story.record();
  expect(story.planComment(issue)).toContain("The check `lint` failed");
  await story.say(issue, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "9" });
});

test("a check that has failed runs again after a push that mends a file which is no input", async () => {
  for (const level of ["error", "warn"]) {
    const { story, number } = await planned([{ name: "lint", run: "false", level }]);
    const passing = ({ host }) => ({
      host: { ...host, shell: { ...host.shell, run: (command) => host.shell.run({ ...command, run: "true" }) } },
    });
    await story.run(story.github.pushToPull(number, { "scripts/other.tf": "mended" }), passing);
    expect(story.planComment(number), level).not.toContain("`lint`");
  }
});
