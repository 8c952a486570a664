import { expect, test } from "vitest";
import { output } from "./harness/outputs.ts";
import { byRemoteState, byVarsFrom, network, runFleetChain } from "./harness/platform.ts";
import { policyOf, startStory } from "./harness/story.ts";

const ENVIRONMENTS = policyOf({ clusters: ["dev"], environment: "dev" });
const secret = (value) => ({ more: output("password", JSON.stringify(value), true) });

async function shipByFleet(story, files) {
  const opened = story.github.openPull(files);
  await runFleetChain(story, opened);
  await story.say(opened.number, "bob", "/approve");
  return runFleetChain(story, story.github.merge(opened.number));
}

async function startChain() {
  const story = startStory();
  await story.ship({ ...network(), ...byVarsFrom("dev"), ...byRemoteState("edge", "net", { from: "dev" }) });
  return story;
}

test("the fleet plans each level of dependants in a run of its own, and applies them in waves", async () => {
  const story = await startChain();
  const opened = story.github.openPull(network("10.9"));
  expect(await runFleetChain(story, opened)).toEqual([["plan 1 network"], ["plan 1 dev"], ["plan 1 edge"]]);
  expect(story.github.botComments(opened.number)).toHaveLength(1);
  await story.say(opened.number, "bob", "/approve");
  expect(await runFleetChain(story, story.github.merge(opened.number))).toEqual([
    ["apply 1 network", "apply 2 dev", "apply 3 edge"],
  ]);
  expect(story.inputs("edge").net).toBe("10.9");
});

test("a change to no output takes one run", async () => {
  const story = await startChain();
  expect(await runFleetChain(story, story.github.openPull(network("10.0", { tag: "b" })))).toEqual([
    ["plan 1 network"],
  ]);
});

test("the gate is shut until the dependants are planned, and any command makes up for a lost run", async () => {
  const story = await startChain();
  const opened = story.github.openPull(network("10.9"));
  await (await story.fleet(opened)).finish();
  expect(story.planComment(opened.number)).toContain("## Waiting for the plans of dependants");
  await story.say(opened.number, "bob", "/approve");
  expect(story.planComment(opened.number)).toContain("## Waiting for approval of dev and edge");
});

test("/plan plans every level once", async () => {
  const story = await startChain();
  const number = await story.open(network("10.9"));
  const runs = await runFleetChain(story, story.github.comment(number, "bob", "/plan"));
  expect(runs).toEqual([["plan 1 network"], ["plan 1 dev"], ["plan 1 edge"]]);
  expect((await story.route(story.github.comment(number, "bob", "/hold"))).work).toEqual([]);
});

test("a reader in another environment is applied from the ledger, and runs none of the other's code", async () => {
  const story = startStory(ENVIRONMENTS);
  await shipByFleet(story, network());
  const opened = story.github.openPull(byVarsFrom("dev"));
  await runFleetChain(story, opened);
  await story.say(opened.number, "bob", "/approve");
  story.cloud.calls.length = 0;
  expect(await runFleetChain(story, story.github.merge(opened.number))).toEqual([["apply 1 network", "apply 2 dev"]]);
  expect(story.inputs("dev").net).toBe("10.0");
  expect(story.cloud.calls.filter(({ phase }) => phase === "plan")).toEqual([]);
});

test("a sensitive output is read from its state, and is in no record or comment", async () => {
  const story = startStory();
  const readers = { ...byVarsFrom("dev", "network/infra.password"), ...byRemoteState("prod") };
  const { number } = await story.ship({ ...network("10.0", secret("hunter2-first")), ...readers });
  expect(story.planComment(number)).toContain("A sensitive value is never handed from one plan to another.");
  expect(story.inputs("dev").net).toBe("hunter2-first");
  const second = await story.open(byVarsFrom("other", "network/infra.password"));
  const stored = await story.runFlow({ kind: "sweep" }, async ({ ledger }) => {
    const snapshot = await ledger.read();
    return [
      snapshot.clusterNames().map((name) => snapshot.cluster(name)),
      snapshot.thread(number),
      snapshot.thread(second),
    ];
  });
  expect(JSON.stringify([stored, story.github.botComments(number), story.github.botComments(second)])).not.toContain(
    "hunter2",
  );
});

test("a sensitive output that would have to cross environments is refused by name", async () => {
  const story = startStory(ENVIRONMENTS);
  const reader = byVarsFrom("dev", "network/infra.password");
  const expectRefusal = async (files) => {
    const opened = story.github.openPull(files);
    await runFleetChain(story, opened);
    expect(story.planComment(opened.number)).toContain(
      "dev/cluster.slipway.yaml reads network/infra.password of network/cluster.slipway.yaml, which is sensitive",
    );
  };
  await expectRefusal({ ...network("10.0", secret("hunter2")), ...reader });
  await shipByFleet(story, network("10.0", secret("hunter2")));
  await expectRefusal(reader);
});
