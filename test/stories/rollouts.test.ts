import { expect, test } from "vitest";
import { clusterFiles, policyOf, startStory } from "./harness/story.ts";

/** As in `{ main: "1.31", a: "1.31" }`, where all but `main` are node groups. */
function eks(versions, { more = "", ...options } = {}) {
  const resource = ([name, version]) =>
    `resource "aws_eks_${name === "main" ? "cluster" : "node_group"}" "${name}" {\n  input = "${version}"\n}\n`;
  return clusterFiles({}, { ...options, more: Object.entries(versions).map(resource).join("") + more });
}
const all = (version) => ({ main: version, a: version, b: version });
const VPC = 'resource "aws_vpc" "spare" {\n  input = "1"\n}\n';

async function running(files = eks(all("1.31")), policy = {}) {
  const story = startStory(policy);
  await story.ship(files);
  story.cloud.applies.length = 0;
  const order = () => story.cloud.applies.map((apply) => apply.map((address) => address.split(".")[1]).join("+"));
  return { story, order };
}

test("an EKS rollback needs --allow-skew with the cluster named, and then its nodes go first", async () => {
  const { story, order } = await running();
  const number = await story.open(eks(all("1.30")));
  expect(story.planComment(number)).toMatch(/goes back from 1\.31 to 1\.30[^]*\/approve prod --allow-skew/);
  expect(story.planComment(number)).toMatch(/node_group\.a.*node_group\.b.*control plane/);

  for (const command of ["/approve", "/approve --allow-skew", "/approve prod --allow-destroy"]) {
    await story.say(number, "bob", command);
    expect(story.lastComment(number)).toContain("/approve prod --allow-skew");
    expect(story.github.gate(number).state).toBe("pending");
  }
  await story.say(number, "bob", "/approve prod --allow-skew");
  await story.run(story.github.review(number, "bob", "approved"));
  expect(story.github.gate(number).state).toBe("success");
  expect((await story.run(story.github.merge(number))).result).toBe("applied");
  expect(order()).toEqual(["a", "b", "main"]);

  const next = await story.open(eks(all("1.29")));
  await story.say(next, "bob", "/approve");
  expect(story.github.gate(next).state).toBe("pending");
});

test("a rollback that was merged with no review waits for --allow-skew", async () => {
  const { story, order } = await running(undefined, policyOf({ approvals: 0 }));
  const { number } = story.github.openPull(eks(all("1.30")));
  expect(await story.run(story.github.merge(number))).toMatchObject({ result: "blocked", code: 1 });
  expect(order()).toEqual([]);
  expect(story.lastComment(number)).toContain("/approve prod --allow-skew");
  await story.say(number, "bob", "/approve prod --allow-skew");
  expect(order()).toEqual(["a", "b", "main"]);
});

test("an allowed rollback does not cover another from a version that nobody saw", async () => {
  const { story, order } = await running();
  const number = await story.open(eks(all("1.30")));
  await story.say(number, "bob", "/approve prod --allow-skew");
  story.cloud.changeByHand("/states/prod.tfstate", "main", "1.32", "aws_eks_cluster");
  expect((await story.run(story.github.merge(number))).result).toBe("blocked");
  expect(order()).toEqual([]);
});

test("a plan that needs both flags is told so at once", async () => {
  const { story } = await running(eks(all("1.31"), { more: VPC }));
  const number = await story.open(eks(all("1.30")));
  await story.say(number, "bob", "/approve prod --allow-skew");
  expect(story.lastComment(number)).toContain("/approve prod --allow-destroy --allow-skew");
  await story.say(number, "bob", "/approve prod --allow-destroy --allow-skew");
  expect(story.github.gate(number).state).toBe("success");
});

test.each([
  { files: eks(all("1.29")), why: /downgraded/ },
  { files: eks(all("1.33")), why: /skips a minor/ },
  { files: eks({ ...all("1.30"), b: "1.31" }), why: /node_group\.b` would be newer/ },
  { files: eks(all("1.30"), { terraform: { rollout: "single" } }), why: /applied in one phase/ },
])("--allow-skew is refused where the platform has no such step: $why", async ({ files, why }) => {
  const { story, order } = await running();
  const opened = story.github.openPull(files);
  await story.run(opened);
  expect(story.planComment(opened.number)).toMatch(why);
  await story.say(opened.number, "bob", "/approve prod --allow-skew");
  expect(story.lastComment(opened.number)).toContain("does not lift");
  expect(story.github.gate(opened.number).state).toBe("failure");
  expect((await story.run(story.github.merge(opened.number))).result).toBe("blocked");
  expect(order()).toEqual([]);
});

test("a new group that turns out to depend on running ones does not make them roll together", async () => {
  const { story, order } = await running(eks({ ...all("1.30"), main: "1.31" }));
  story.cloud.takesIn.set("aws_eks_node_group.c", ["aws_eks_node_group.a", "aws_eks_node_group.b"]);
  await story.ship(eks({ ...all("1.31"), c: "1.31" }));
  expect(order()).toEqual(["a", "b+c"]);
});

test("a phase whose plan takes in another group is not applied", async () => {
  const { story, order } = await running(eks({ ...all("1.30"), main: "1.31" }));
  story.cloud.takesIn.set("aws_eks_node_group.a", ["aws_eks_node_group.b"]);
  const number = await story.approved(eks(all("1.31")));
  expect((await story.run(story.github.merge(number))).result).toBe("failed");
  expect(story.lastComment(number)).toMatch(/cannot plan these node groups apart[^]*rollout: single/);
  expect(order()).toEqual([]);

  const fix = await story.approved(eks(all("1.31"), { terraform: { rollout: "single" } }));
  expect(story.planComment(fix)).toContain("These node groups roll together");
  await story.run(story.github.merge(fix));
  expect(order()).toEqual(["a+b"]);
});

test("what an engine skips, and still exits 0, stays approved for a later phase", async () => {
  const template = (input) => ({ more: `resource "template" "t" {\n  input = "${input}"\n}\n` });
  const { story, order } = await running(eks({ ...all("1.30"), main: "1.31" }, template(1)));
  story.cloud.takesIn.set("aws_eks_node_group.a", ["template.t"]);
  story.cloud.skipOnce.add("template.t");
  expect((await story.ship(eks(all("1.31"), template(2)))).result).toBe("applied");
  expect(order()).toEqual(["a", "b+t"]);
});
