import { readFileSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { startAction } from "../support/action.ts";
import { startModel, wrappedEngine } from "../support/model-cluster.ts";
import { scriptedSteps, WAIT } from "../support/steps.ts";

// Each scenario is many runs of the action.
vi.setConfig({ testTimeout: 900_000 });

const all = (version, ...groups) => Object.fromEntries(["cp", ...groups].map((name) => [name, version]));
const stepsIn = (comment) =>
  [...(/```mermaid[^]*?```/.exec(comment)?.[0] ?? "").matchAll(/\["(.*?)"\]/g)].map(([, step]) => step);

test("a new cluster, a new group, an upgrade, and a new group with an upgrade all converge, in order", async () => {
  const world = await startModel();
  const rollOut = async (versions) => {
    const { number, outputs } = await world.ship(world.model(versions));
    expect(outputs.result).toBe("applied");
    return { shown: stepsIn(world.planComment(number)), seen: world.takeSeen() };
  };

  expect(await rollOut(all("1.30", "ng_a"))).toEqual({ shown: [], seen: ["cp 1.30, ng_a 1.30"] });
  expect(await rollOut(all("1.30", "ng_a", "ng_b"))).toEqual({ shown: [], seen: ["cp 1.30, ng_a 1.30, ng_b 1.30"] });
  expect(await rollOut(all("1.31", "ng_a", "ng_b"))).toEqual({
    shown: ["control plane", "terraform_data.ng_a", "terraform_data.ng_b"],
    seen: ["cp 1.31, ng_a 1.30, ng_b 1.30", "cp 1.31, ng_a 1.31, ng_b 1.30", "cp 1.31, ng_a 1.31, ng_b 1.31"],
  });

  const { shown, seen } = await rollOut(all("1.32", "ng_a", "ng_c"));
  expect(shown).toEqual(["control plane", "new node groups", "terraform_data.ng_a", "removals and other changes"]);
  expect(seen.filter((one) => !one.startsWith("cp 1.31"))).toEqual([
    "cp 1.32, ng_a 1.31, ng_b 1.31",
    "cp 1.32, ng_a 1.31, ng_b 1.31, ng_c 1.32",
    "cp 1.32, ng_a 1.32, ng_b 1.31, ng_c 1.32",
    "cp 1.32, ng_a 1.32, ng_c 1.32",
  ]);
  expect(seen).not.toContainEqual(expect.stringMatching(/^cp 1\.31.* 1\.32/));
});

test("a run that is killed between two phases resumes, and first waits for the phase that it had applied", async () => {
  const world = await startModel();
  const { github } = world;
  const steps = scriptedSteps(world.dir);
  const files = (version) => world.model(all(version, "ng_a"), { check: steps.command("check") });
  await world.ship(files("1.30"));
  const number = await world.approved(files("1.31"));

  steps.next("check", WAIT);
  const running = await startAction(github, github.merge(number));
  expect(await steps.reached(running), running.output()).toBeDefined();
  running.signal("SIGKILL");
  await running.finish({ post: false });
  steps.open();
  expect(world.running()).toBe("cp 1.31, ng_a 1.30");
  world.takeSeen();

  const { code, log } = await world.run(github.schedule());
  expect(code, log).toBe(0);
  expect(world.takeSeen()).toEqual(["cp 1.31, ng_a 1.30", "cp 1.31, ng_a 1.31"]);
});

test("an engine that exits 0 and leaves a group out has not converged", async () => {
  const world = await startModel();
  const env = await wrappedEngine(
    `"$TOFU" "$@" || exit\n[ "$1" != apply ] || "$TOFU" state rm terraform_data.ng_b >/dev/null`,
  );
  const number = await world.approved(world.model(all("1.30", "ng_a", "ng_b"), { stage: { ready: [] } }));

  const { code, outputs } = await world.run(world.github.merge(number), { env });
  expect({ code, result: outputs.result }).toEqual({ code: 1, result: "failed" });
  expect(world.lastComment(number)).toMatch(/not converge[^]*terraform_data\.ng_b/i);
});

test("a group that is moved while it is upgraded still waits for the control plane", async () => {
  const world = await startModel();
  await world.ship(world.model(all("1.30", "ng_old")));
  const { id } = world.state().ng_old;
  world.takeSeen();

  const more = "moved {\n  from = terraform_data.ng_old\n  to = terraform_data.ng_new\n}\n";
  await world.ship(world.model(all("1.31", "ng_new"), { more }));
  expect(world.takeSeen().slice(-2)).toEqual(["cp 1.31, ng_new 1.30", "cp 1.31, ng_new 1.31"]);
  expect(world.state().ng_new.id).toBe(id);
});

test("a plan that holds kops_cluster_updater is applied in one piece, and so is `rollout: single`", async () => {
  // The provider cannot run here, so the wrapper gives one object its type.
  const rename = `s/"type":"terraform_data","name":"updater"/"type":"kops_cluster_updater","name":"updater"/g`;
  const env = await wrappedEngine(`[ "$1" = show ] || exec "$TOFU" "$@"\n"$TOFU" "$@" | sed '${rename}'`);
  const world = await startModel({ env });
  const files = (version, updater, terraform) => world.model({ ...all(version, "ng_a"), updater }, { terraform });
  await world.ship(files("1.30", "1"));
  world.takeSeen();

  const { number } = await world.ship(files("1.31", "2"));
  expect(stepsIn(world.planComment(number))).toEqual([]);
  expect(world.takeSeen()).toEqual(["cp 1.31, ng_a 1.31, updater 2"]);
  await world.ship(files("1.32", "2", { rollout: "single" }));
  expect(world.takeSeen()).toEqual(["cp 1.32, ng_a 1.32, updater 2"]);
});

test("a jump of two minor versions is refused: in one pull request, in two, and at the apply", async () => {
  const world = await startModel();
  const { github } = world;
  const files = (version) => world.model(all(version, "ng_a"));
  const SKIPS = /terraform_data\.cp.* runs 1\.30.* 1\.32 skips a minor version/;
  await world.ship(files("1.30"));
  const original = readFileSync(world.stateFile());

  const jump = await world.propose(files("1.32"));
  expect(jump.comment).toMatch(SKIPS);
  await world.say(jump.number, "bob", "/approve");
  expect(github.gate(jump.number).state).toBe("failure");

  const first = github.merge(await world.approved(files("1.31")));
  const second = await world.propose(files("1.32"));
  expect(second.comment).toMatch(SKIPS);
  expect(github.gate(second.number).state).toBe("failure");

  await world.run(first);
  await world.say(second.number, "alice", "/plan");
  await world.say(second.number, "bob", "/approve");
  expect(github.gate(second.number).state).toBe("success");
  writeFileSync(world.stateFile(), original);
  expect((await world.run(github.merge(second.number))).outputs.result).toBe("blocked");
  expect(world.lastComment(second.number)).toMatch(SKIPS);
  expect(world.running()).toBe("cp 1.30, ng_a 1.30");
});

test("a group ahead of its control plane is refused; an unknown version and an idle pattern are warned of", async () => {
  const world = await startModel();
  const ahead = await world.propose(world.model({ cp: "1.30", ng_a: "1.31" }));
  expect(ahead.comment).toMatch(/ng_a.*newer than its control plane/);
  expect(world.github.gate(ahead.number).state).toBe("failure");

  const vague = await world.propose(world.model({ cp: "stable" }));
  expect(vague.comment).toMatch(/not checked for .?terraform_data\.cp/);
  expect(vague.comment).toMatch(/terraform_data\.ng_\*.* matches nothing/);
  expect(world.github.gate(vague.number).state).toBe("pending");
});
