// Each test starts where a release stopped, and carries on with the current build. record/stories.ts tells each start.
import { describe, expect, test } from "vitest";
import { doneSince, expectConverged, expectResult } from "./support/expect.ts";
import { loadActionScene, releases } from "./support/snapshot.ts";

describe.each(releases())("after an upgrade from $commit", ({ story }) => {
  const load = (name: string) => loadActionScene(story(name));

  describe("a half-applied plan", () => {
    test("is finished by the next run, and nothing is done twice", async () => {
      const { github, run, backend, steps, record } = await load("half-applied");
      const [before, recorded] = [backend.resources(), record()];

      expectResult(await run(github.schedule()), "applied");
      expect(doneSince(recorded, record())).toEqual(["create last", "delete size", "replace slow"]);
      expect(["first", "slow", "last"].map((name) => steps.runs(name).length)).toEqual([0, 1, 1]);
      expect(backend.resources()).toMatchObject({ first: before.first, size: before.size });
      expectConverged(record());
    });

    test("does not cover a change again that it has already made", async () => {
      const { github, run, backend, steps } = await load("half-applied");
      const state = JSON.parse(backend.states.prod);
      state.resources = state.resources.filter(({ name }) => name !== "first");
      backend.states.prod = JSON.stringify(state);

      expectResult(await run(github.schedule()), "blocked", 1);
      expect(steps.runs("first")).toEqual([]);
    });

    test("still gets the replacement that no new plan holds", async () => {
      const { say, backend, steps, record } = await load("owed-replacement");
      const before = backend.resources();

      expectResult(await say(2, "bob", "/retry"), "applied");
      expect(backend.resources().last.id).not.toBe(before.last.id);
      expect(["broken", "last"].map((name) => steps.runs(name).length)).toEqual([1, 1]);
      expectConverged(record());
    });

    test("checks the phase of a rollout that it had applied, before it starts the next", async () => {
      const { github, run, backend, steps, record } = await load("rollout");
      const recorded = record();

      expectResult(await run(github.schedule()), "applied");
      expect(doneSince(recorded, record())).toEqual(["update nodes"]);
      expect(backend.inputs()).toEqual({ cp: { version: "1.31" }, nodes: { version: "1.31" } });
      expect(steps.runs("check")).toHaveLength(2);
      expectConverged(record());
    });
  });

  describe("a parked cluster", () => {
    test("stays parked on a schedule, and /retry frees it and the cluster that waits for it", async () => {
      const { github, run, say, backend, steps, record } = await load("parked");
      const [states, { size }] = [{ ...backend.states }, backend.resources("staging")];
      const parked = () => ["staging", "prod"].map((name) => record(name).parked);
      const before = parked();

      await run(github.schedule());
      expect([parked(), backend.states, steps.runs("broken")]).toEqual([before, states, []]);

      expectResult(await say(1, "bob", "/retry"), "applied");
      expect(backend.resources("staging").size.id).toBe(size.id);
      expect([backend.inputs("prod"), steps.runs("broken").length]).toEqual([{ size: "1" }, 1]);
      for (const name of ["staging", "prod"]) expectConverged(record(name));
    });

    test("is tried again when nobody was told of its failure", async () => {
      const { github, run, record } = await load("unreported-failure");
      expectResult(await run(github.schedule()), "applied");
      expectConverged(record());
    });

    test("waits for /apply under apply: manual", async () => {
      const { github, run, say, backend } = await load("manual-apply");
      await run(github.schedule());
      expect(backend.states).toEqual({});
      expectResult(await say(1, "bob", "/apply"), "applied");
      expect(backend.inputs()).toEqual({ size: "1" });
    });
  });

  describe("a command that was taken in, and not yet carried out, is done by the next run", () => {
    test("/apply", async () => {
      const { github, run, backend, thread } = await load("manual-apply-requested");
      expectResult(await run(github.schedule()), "applied");
      expect([backend.inputs(), thread(1).requests.apply]).toEqual([{ size: "1" }, {}]);
    });

    test("/plan --replace", async () => {
      const { github, run, thread } = await load("plan-requested");
      expectResult(await run(github.pullEvent(2, "reopened")), "changes");
      const { revisions, plans, requests } = thread(2);
      const [{ changes }] = plans[revisions.at(-1).plans[0]].plan.stages;
      expect(changes).toContainEqual(expect.objectContaining({ address: "terraform_data.worn", action: "replace" }));
      expect(requests.plan).toBeUndefined();
    });

    test("/unlock", async () => {
      const { github, run, record } = await load("killed-unlocked");
      expectResult(await run(github.schedule()), "applied");
      expectConverged(record());
    });
  });

  describe("what a dead run left", () => {
    test.each(["killed", "killed-noticed"])("needs /unlock: %s", async (name) => {
      const { say, steps, record } = await load(name);
      expectResult(await say(1, "bob", "/retry"), "blocked", 1);
      expect([record().needsPerson, steps.runs("slow")]).toEqual([{ why: "killed" }, []]);

      expectResult(await say(1, "bob", "/unlock prod"), "applied");
      expect(steps.runs("slow")).toHaveLength(1);
      expectConverged(record());
    });

    test("is never applied over when it is a state that could not be saved", async () => {
      const { github, say, backend, record } = await load("unsaved-state");
      const { needsPerson } = record();
      expectResult(await say(1, "bob", "/retry"), "blocked", 1);
      expect([record().needsPerson, backend.states]).toEqual([needsPerson, {}]);
      expect(github.paths()).toContain(needsPerson.rescued);
    });

    test("is not taken over when it is a person's lock", async () => {
      const { github, run, backend, record } = await load("break-glass-killed");
      const [{ lock }, state] = [record(), backend.states.prod];
      expectResult(await run(github.merge(2)), "postponed");
      expect([record().lock, backend.states.prod]).toEqual([lock, state]);
    });
  });
});
