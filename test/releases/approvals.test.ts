// Each test starts where a release stopped, and carries on with the current build. record/stories.ts tells each start.
import { describe, expect, test } from "vitest";
import { doneSince, expectConverged, expectResult } from "./support/expect.ts";
import { SENSITIVE_VALUE } from "./support/scene.ts";
import { loadActionScene, releases } from "./support/snapshot.ts";

describe.each(releases())("after an upgrade from $commit", ({ story }) => {
  const load = (name: string) => loadActionScene(story(name));

  describe("an approved pull request", () => {
    test("is merged and applied with no new approval", async () => {
      const { github, run, backend, record } = await load("approved-pull");
      const [before, recorded] = [backend.resources(), record()];

      expectResult(await run(github.merge(2)), "applied");
      expect(doneSince(recorded, record())).toEqual([
        "create added",
        "create login",
        "delete old",
        "move to",
        "replace volume",
        "replace worn",
        "update size",
      ]);
      const now = backend.resources();
      expect(Object.keys(now).sort()).toEqual(["added", "kept", "login", "size", "to", "volume", "worn"]);
      expect([now.kept.id, now.to.id, now.size.input.value]).toEqual([before.kept.id, before.from.id, "2"]);
      expect(now.worn.id).not.toBe(before.worn.id);
      expect(backend.inputs("edge")).toEqual({ nodes: backend.resources("edge-network").vpc.id });
      for (const name of ["prod", "edge"]) expectConverged(record(name));
    });

    test("keeps its approvals and its one comment when it is planned again", async () => {
      const { github, run, say, thread } = await load("approved-pull");
      const [before, comments] = [thread(2), github.botComments(2).length];

      await run(github.pushToPull(2, { "README.md": "# Clusters\n" }));
      expectResult(await say(2, "alice", "/plan prod --replace terraform_data.worn"), "changes");
      expect(github.gate(2).state).toBe("success");
      expect(thread(2)).toMatchObject({ approvals: before.approvals, lgtms: before.lgtms, comment: before.comment });
      expect(github.botComments(2)).toHaveLength(comments);
    });

    test("is not applied with another sensitive value than the approved one", async () => {
      const { github, run, backend } = await load("approved-pull");
      const before = backend.states.prod;

      const options = { inputs: { clusters: "prod" }, env: { TF_VAR_login: `another-${SENSITIVE_VALUE}` } };
      expectResult(await run(github.merge(2), options), "blocked", 1);
      expect(backend.states.prod).toBe(before);
    });

    test("stays unapproved where --break-glass voided its approval", async () => {
      const { github, run, backend } = await load("break-glass");
      // With the emergency change undone, the fresh plan is the approved one again.
      const state = JSON.parse(backend.states.prod);
      state.resources = state.resources.filter(({ name }) => name !== "urgent");
      backend.states.prod = JSON.stringify(state);

      expectResult(await run(github.merge(2)), "blocked", 1);
      expect(backend.inputs()).toEqual({ size: "1" });
    });
  });

  test("a hold blocks the gate and the apply, and /unhold frees it", async () => {
    const { github, run, say, backend, thread } = await load("hold");
    // With the comment gone, only the ledger knows of the hold.
    github.deleteComment(github.comments(2).find(({ body }) => body.startsWith("/hold")).id);

    await run(github.pushToPull(2, { "README.md": "# Clusters\n" }));
    expect(github.gate(2).state).toBe("pending");
    expect(github.labels(2)).toContain("do-not-merge/hold");
    expectResult(await run(github.merge(2)), "blocked", 1);
    expect(backend.inputs()).toEqual({ size: "1" });

    expectResult(await say(2, "carol", "/unhold"), "applied");
    expect([backend.inputs(), thread(2).holds]).toEqual([{ size: "2" }, []]);
  });

  test("a fork's commit is planned if it was vouched for, and only then", async () => {
    const { github, run, say, backend, steps } = await load("fork");
    for (const number of [1, 2]) await say(number, "bob", "/plan");
    expect([steps.runs("setup-prod").length, steps.runs("setup-other").length]).toEqual([1, 0]);
    expect([github.gate(1).state, github.gate(2).state]).toEqual(["success", "pending"]);

    expectResult(await run(github.merge(1)), "applied");
    expect(backend.inputs()).toEqual({ size: "1" });
  });

  test("a drift issue is approved, repaired and closed", async () => {
    const { github, run, say, backend, record } = await load("drift");
    const { other } = backend.resources();

    await run(github.schedule());
    expect(github.issues()).toMatchObject([{ number: 2, open: true }]);
    expect(backend.inputs()).toEqual({ other: "1" });

    expectResult(await say(2, "bob", "/approve"), "applied");
    expect([backend.inputs(), backend.resources().other.id]).toEqual([{ vm: "worker", other: "1" }, other.id]);
    expect(github.issues()).toMatchObject([{ number: 2, open: false }]);
    expectConverged(record());
  });

  test("a plan that the release showed can be approved as it stands", async () => {
    const { say, backend } = await load("drift");
    expectResult(await say(2, "bob", "/approve"), "applied");
    expect(backend.inputs()).toEqual({ vm: "worker", other: "1" });
  });
});
