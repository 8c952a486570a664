import { describe, expect, test } from "vitest";
import { newClusterRecord } from "../../src/state/cluster.ts";
import { clusterFiles, startStory } from "../stories/harness/story.ts";
import { breakGlass } from "./break-glass.ts";
import { textOf } from "./cloud.ts";
import { runFinalChecks } from "./final-checks.ts";
import { SECOND } from "./scheduler.ts";
import { editSpec, renameEdits } from "./specs.ts";
import { World } from "./world.ts";

describe("a renamed cluster", () => {
  const renamed = (resources) => clusterFiles(resources, { spec: { name: "live", renamedFrom: "prod" } });

  test("that has never converged asks about the unapproved commits of its old name", async () => {
    const story = startStory();
    const first = await story.approved(clusterFiles({ a: "1" }));
    story.cloud.failNext("apply");
    expect((await story.run(story.github.merge(first))).result).toBe("failed");
    story.github.push({ "prod/provisioner.tf": "# Shows in no plan.\n" });

    const { results } = await story.run(story.github.merge(await story.approved(renamed({ a: "1" }))));
    expect(results[0].blockers).toContainEqual(expect.objectContaining({ kind: "direct-push" }));
    expect(story.inputs()).toEqual({});
  });
});

/** No faults, so that a test does all that happens. */
async function calmWorld(): Promise<World> {
  const odds = { drop: 0, late: 0, repeat: 0, runFault: 0, cloudError: 0, policy: 0, script: 0, fleet: 0 };
  const world = new World(1, { odds });
  await world.setUp();
  return world;
}

async function push({ people, scheduler }: World, edits): Promise<void> {
  people.pushToMain(edits);
  await scheduler.drain();
}

describe("the schedule closes a cluster issue", () => {
  const openIssues = ({ github }: World) => github.threads.filter(({ issue }) => issue?.open);
  const tipFiles = ({ git }: World) => git.get(git.tip).files;

  test.each([
    { after: "a teardown", pushes: (world) => [editSpec(tipFiles(world), "aa", { state: "absent" })] },
    {
      after: "pushes that added a file and removed it again",
      pushes: () => [
        { "aa/infra/x_size.tf": textOf(2), "aa/infra/y_size.tf": textOf(1) },
        { "aa/infra/y_size.tf": undefined },
      ],
    },
  ])("when break-glass has applied $after", async ({ pushes }) => {
    const world = await calmWorld();
    for (const edits of pushes(world)) await push(world, edits);
    const [result] = await Promise.all([breakGlass(world, "aa"), world.scheduler.drain()]);
    expect(result).toBe("applied");
    expect(openIssues(world)).toHaveLength(1);
    await runFinalChecks(world);
    expect(openIssues(world).map(({ issue }) => issue.title)).toEqual(["Review the break-glass apply in aa"]);
  });

  test("of a renamed cluster that no record names, but not the one that it waits on", async () => {
    const world = await calmWorld();
    await push(world, { "aa/infra/x_size.tf": textOf(2) });
    await push(world, renameEdits(tipFiles(world), "aa", world.clusters));
    const [waitedOn] = openIssues(world);
    world.github.open((number) => ({ issue: { ...waitedOn.issue!, number } }));
    // What a plan that was running during the rename leaves.
    world.ledger.storage.write({ clusters: [newClusterRecord("aa")] });

    world.scheduler.now += 7200 * SECOND;
    world.runner.deliver({ kind: "sweep" });
    await world.scheduler.drain();
    expect(openIssues(world)).toEqual([waitedOn]);
  });
});
