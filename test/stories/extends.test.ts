import { expect, test } from "vitest";
import { root, startStory } from "./harness/story.ts";

const infra = { name: "infra", terraform: { dir: "../eks", backendConfig: { path: "/states/{cluster}.tfstate" } } };
const base = (more = {}) => ({ "shared/base.yaml": JSON.stringify({ stages: [infra], ...more }) });
const spec = (name, more = "") => ({
  [`${name}/cluster.slipway.yaml`]: `name: ${name}\nextends: ../shared/base.yaml\n${more}`,
});
const eks = (a) => ({ "eks/main.tf": root({ a }) });

async function running(more = {}) {
  const story = startStory();
  await story.ship({ ...base(more), ...eks("1"), ...spec("dev"), ...spec("prod"), "eks/hook.sh": "one" });
  return story;
}

test("a new environment is a spec of two lines, and plans no other", async () => {
  const story = await running();
  const number = await story.approved(spec("staging"));
  expect(story.planComment(number)).not.toContain("prod");
  await story.run(story.github.merge(number));
  expect(story.inputs("staging")).toEqual({ a: "1" });
});

test("an edit to a base needs its owner, and an owner of each spec that extends it", async () => {
  const story = await running();
  await story.run(story.github.push({ CODEOWNERS: "* @bob\n/dev/ @carol\n/prod/ @dave\n" }));
  expect(story.gate(await story.approved(eks("2")))).toBe("success");
  const number = await story.open(base({ env: { A: "1" } }));
  const gates = [];
  for (const login of ["bob", "carol", "dave"]) {
    await story.say(number, login, "/approve");
    gates.push(story.gate(number));
  }
  expect(gates).toEqual(["pending", "pending", "success"]);
});

test("a base's new ignore does not hide the same pull request's edits", async () => {
  const story = await running();
  const number = await story.approved(base({ ignore: ["../eks/hook.sh"] }));
  await story.run(story.github.pushToPull(number, { "eks/hook.sh": "two" }));
  expect(story.gate(number)).toBe("pending");
});

test("a stage cannot be deleted from a base while it runs", async () => {
  const second = {
    name: "dns",
    terraform: { dir: "../eks", backendConfig: { path: "/states/{cluster}-dns.tfstate" } },
  };
  const story = await running({ stages: [infra, second] });
  const opened = story.github.openPull(base());
  await story.run(opened);
  expect(story.planComment(opened.number)).toContain("Deleting stage dns of prod");
});

test("a rename that moves {cluster} to another state is refused, and one that keeps the state goes through", async () => {
  const story = await running();
  const renamed = (more = "") => ({ "prod/cluster.slipway.yaml": null, ...spec("live", `renamedFrom: prod\n${more}`) });
  const opened = story.github.openPull(renamed());
  await story.run(opened);
  await story.say(opened.number, "bob", "/approve");
  expect(story.gate(opened.number)).toBe("failure");
  await story.ship(renamed("stages: [{ name: infra, terraform: { backendConfig: { path: /states/prod.tfstate } } }]"));
  expect(story.record("live").converged).toBeDefined();
});

test("a new spec that extends a broken base is told so", async () => {
  const story = await running();
  await story.run(story.github.push(base({ nope: 1 })));
  const opened = story.github.openPull(spec("staging"));
  await story.run(opened);
  expect(story.gate(opened.number)).toBe("failure");
});
