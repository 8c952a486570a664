import { describe, expect, test } from "vitest";
import { reconcile } from "../../src/flows/reconcile.ts";
import { clusterFiles, policyOf, root, startStory } from "./harness/story.ts";

const blockersIn = ({ results }) => results.flatMap(({ blockers }) => blockers.map(({ kind }) => kind));

async function running(resources, files = {}) {
  const story = startStory(files);
  await story.ship(clusterFiles(resources));
  return story;
}

describe("an author's own approval", () => {
  const isRefused = async (story) => {
    const number = await story.open(clusterFiles({ a: "1" }));
    await story.say(number, "alice", "/approve");
    return story.gate(number) === "pending";
  };

  test("is refused where GitHub lists nobody else, because access may come through a team", async () => {
    const story = startStory();
    for (const login of ["bob", "carol", "dave"]) story.github.setUser(login, "read");
    expect(await isRefused(story)).toBe(true);
  });

  test("is refused where another named approver may write", async () => {
    expect(await isRefused(startStory(policyOf({ approvers: ["alice", "bob"] })))).toBe(true);
  });

  test("counts where no other named approver may write", async () => {
    expect(await isRefused(startStory(policyOf({ approvers: ["alice", "rita"] })))).toBe(false);
  });
});

describe("what the comment no longer shows", () => {
  async function withReplacement() {
    const story = await running({ a: "1", b: "1" });
    const number = await story.open(clusterFiles({ a: "2", b: "1" }));
    await story.say(number, "alice", "/plan prod --replace terraform_data.b");
    await story.say(number, "bob", "/approve");
    return { story, number, id: story.state().b.id };
  }

  test("a replacement that is still shown is carried out", async () => {
    const { story, number, id } = await withReplacement();
    await story.run(story.github.merge(number));
    expect(story.state().b.id).not.toBe(id);
  });

  test("a replacement that a plain /plan took back is not", async () => {
    const { story, number, id } = await withReplacement();
    await story.say(number, "alice", "/plan");
    expect((await story.run(story.github.merge(number))).result).toBe("applied");
    expect(story.state()).toMatchObject({ a: { input: "2" }, b: { id } });
  });

  test("nor when it is taken back after the merge", async () => {
    const { story, number, id } = await withReplacement();
    await story.say(number, "bob", "/hold");
    await story.run(story.github.merge(number));
    await story.say(number, "alice", "/plan");
    await story.say(number, "bob", "/unhold");
    expect(story.state()).toMatchObject({ a: { input: "2" }, b: { id } });
  });

  test("a change that had left the comment by the merge is asked about again", async () => {
    const story = await running({ a: "1", b: "1" });
    story.changeByHand("b", "9");
    const number = await story.approved(clusterFiles({ a: "2", b: "1" }));
    story.changeByHand("b", "1");
    await story.say(number, "alice", "/plan");
    story.changeByHand("b", "9");
    expect(blockersIn(await story.run(story.github.merge(number)))).toContain("not-covered");
    expect(story.inputs()).toEqual({ a: "1", b: "9" });
    await story.say(number, "bob", "/approve");
    expect(story.inputs()).toEqual({ a: "2", b: "1" });
  });

  test.each([
    { change: "an update", name: "a" },
    { change: "a creation", name: "b" },
  ])("so is $change whose value was another by the merge", async ({ name }) => {
    const story = await running({ a: "1" });
    const withValue = (value) => ({ "prod/main.tf": root({ a: "1", [name]: value }) });
    const number = await story.approved(withValue("2"));
    await story.run(story.github.pushToPull(number, withValue("3")));
    story.github.pushToPull(number, withValue("2"));
    expect(blockersIn(await story.run(story.github.merge(number)))).toContain("not-covered");
    expect(story.inputs()).toEqual({ a: "1" });
    await story.say(number, "bob", "/approve");
    expect(story.inputs()[name]).toBe("2");
  });

  test("a plan that may have been on show at the merge counts, though no run recorded since when", async () => {
    const story = await running({ a: "1" });
    const { github } = story;
    const number = await story.approved(clusterFiles({ a: "2" }));
    story.cloud.failNext("plan");
    let edit;
    await story.runFlow(github.comment(number, "alice", "/plan"), (context, trigger) => {
      const editComment = async (...args) => {
        await context.forge.editComment(...(edit = args));
        throw new Error("The runner is lost.");
      };
      return reconcile({ ...context, forge: { ...context.forge, editComment } }, trigger).catch(() => undefined);
    });
    expect(story.planComment(number)).toContain("Plan failed");
    github.advance(10);
    const merged = github.merge(number);
    github.advance(10);
    // A slow run writes the same again, and with that the time of the first edit is lost.
    await story.runFlow(merged, ({ forge }) => forge.editComment(edit[0], `${edit[1]}\n`));
    expect((await story.run(merged)).result).toBe("blocked");
    expect(story.inputs()).toEqual({ a: "1" });
    await story.say(number, "bob", "/approve");
    expect(story.inputs()).toEqual({ a: "2" });
  });
});

describe("a rename keeps the approval of another pull request", () => {
  async function renamedUnder() {
    const story = await running({ a: "1" });
    const number = await story.approved({ "prod/more.tf": root({ b: "1" }) });
    await story.ship(clusterFiles({ a: "1" }, { spec: { name: "live", renamedFrom: "prod" } }));
    return { story, number };
  }

  test("when it is merged", async () => {
    const { story, number } = await renamedUnder();
    expect((await story.run(story.github.merge(number))).result).toBe("applied");
    expect(story.inputs()).toEqual({ a: "1", b: "1" });
  });

  test("when it is planned again", async () => {
    const { story, number } = await renamedUnder();
    await story.say(number, "alice", "/plan");
    expect(story.gate(number)).toBe("success");
  });

  test("but not where the new name has other approvers", async () => {
    const { story, number } = await renamedUnder();
    await story.run(story.github.push(policyOf({ clusters: "live", approvers: ["carol"] })));
    expect(blockersIn(await story.run(story.github.merge(number)))).toContain("needs-approval");
  });
});

test("a rule whose pattern matches no cluster gets a warning in the comment", async () => {
  const story = startStory(policyOf({ clusters: "prodution", approvals: 2 }));
  const number = await story.approved(clusterFiles({ a: "1" }, { name: "production" }));
  expect(story.planComment(number)).toMatch(/prodution.* matches no cluster.*Did you mean .*production/);
  expect(story.gate(number)).toBe("success");
});

test("a new spec whose plan is empty is not adopted while its pull request lacks an approval", async () => {
  const story = startStory();
  const number = await story.open(clusterFiles({}));
  expect(blockersIn(await story.run(story.github.merge(number)))).toEqual(["needs-approval"]);
  expect(story.record().converged).toBeUndefined();
  await story.say(number, "bob", "/approve");
  expect(story.record().converged).toBeDefined();
});
