// Each test starts where a release stopped, and carries on with the current build. record/stories.ts tells each start.
import { describe, expect, test } from "vitest";
import { expectResult } from "./support/expect.ts";
import { LEDGER, SENSITIVE_VALUE } from "./support/scene.ts";
import { loadActionScene, releases } from "./support/snapshot.ts";

describe.each(releases())("after an upgrade from $commit", ({ story }) => {
  const load = (name: string) => loadActionScene(story(name));

  describe("a converged cluster", () => {
    test("is not due, has not drifted, and gets no commit", async () => {
      const { github, run, backend, record } = await load("assets");
      const [states, { converged, seq }] = [{ ...backend.states }, record()];

      const push = github.push({ "README.md": "# Clusters\n", "prod/notes/todo.txt": "More.\n" });
      expect((await run(push)).outputs).toMatchObject({ result: "no-changes", clusters: "[]" });
      expectResult(await run(github.schedule()), "no-changes");
      expect(record()).toMatchObject({ converged, seq });
      expect([backend.states, github.issues(), github.tip()]).toEqual([states, [], push.sha]);
    });

    test("keeps its assets folder, where only what changed is committed", async () => {
      const { github, run, open, record } = await load("assets");
      const assets = () => github.paths().filter((path) => path.includes("/assets/"));
      const [paths, { sealedAssets }] = [assets(), record()];
      const merged = async (files) => {
        const number = await open(files);
        github.advance(60);
        github.comment(number, "bob", "/approve");
        return github.merge(number);
      };

      const resized = await merged({ "prod/main.tf": github.file("prod/main.tf").replace('"1"', '"2"') });
      expect((await run(resized)).outputs).toMatchObject({ result: "applied", "assets-commit": "" });
      expect([github.tip(), record().sealedAssets]).toEqual([resized.sha, sealedAssets]);

      const moved = await merged({ "prod/prod.tfvars": 'region = "south"\n' });
      expect((await run(moved)).outputs["assets-commit"]).toBe(github.tip());
      const outputs = paths.find((path) => path.endsWith("/outputs.json"));
      expect([assets(), github.git("diff", "--name-only", moved.sha, github.tip())]).toEqual([paths, outputs]);
      expect(JSON.parse(github.file(outputs))).toEqual({ infra: { region: "south" } });
      expect(github.git("log", "--patch", "main", LEDGER)).not.toContain(SENSITIVE_VALUE);
    });

    test("is not applied on a state of another lineage", async () => {
      const { github, run, backend } = await load("hold");
      backend.states.prod = JSON.stringify({ ...JSON.parse(backend.states.prod), lineage: "another" });
      github.comment(2, "carol", "/unhold");
      expectResult(await run(github.merge(2)), "blocked", 1);
      expect(backend.inputs()).toEqual({ size: "1" });
    });
  });

  test("the spec of a cluster that was torn down may be deleted", async () => {
    const { github, run, say } = await load("torn-down");
    const opened = github.openPull({ "prod/cluster.slipway.yaml": null, "prod/main.tf": null });
    expectResult(await run(opened), "no-changes");
    await say(opened.number, "bob", "/approve");
    expect(github.gate(opened.number).state).toBe("success");
  });
});
