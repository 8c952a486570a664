import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { exampleFiles } from "../support/example.ts";
import { root, startWorld, stateAt } from "../support/world.ts";

describe.each(["opentofu", "terraform"])("with %s", (engine) => {
  test("a pull request is planned, approved, applied with a retry, and its assets are committed", async () => {
    const world = await startWorld({ tools: [engine] });
    const { github } = world;
    const env = { TF_CLI_ARGS_init: `-backend-config=path=${world.stateFile("local")}`, TMPDIR: world.dir };
    const files = exampleFiles("local");
    const spec = "clusters/local/local.slipway.yaml";
    files[spec] += `      binary: ${engine === "opentofu" ? "tofu" : "terraform"}\n`;
    const opened = github.openPull(files);
    const { number } = opened;

    expect((await world.run(opened, { env })).outputs).toMatchObject({ result: "changes", "has-changes": "true" });
    expect(world.planComment(number)).toContain("NEW CLUSTER: local");
    expect(github.gate(number).state).toBe("pending");

    const own = await world.say(number, "alice", "/approve");
    expect(github.reactions(own.id)).toEqual(["confused"]);
    expect(github.gate(number).state).toBe("pending");
    const theirs = await world.say(number, "bob", "/approve");
    expect(github.reactions(theirs.id)).toEqual(["+1"]);
    expect(github.gate(number).state).toBe("success");
    expect(world.state("local")).toEqual({});

    const { code, outputs, log } = await world.run(github.merge(number), { env });
    expect({ code, result: outputs.result }, log).toEqual({ code: 0, result: "applied" });
    expect(log).toContain("Installed the network plugin, with 120s");
    expect(world.lastComment(number)).toContain("a timeout of 2m instead of 1m");
    expect(outputs["assets-commit"]).toBe(github.tip());
    const stored = github.paths().filter((path) => path.includes("/assets/"));
    expect(stored).toEqual([
      expect.stringMatching(/^clusters\/local\/assets\/local_\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d\/outputs\.json$/),
      expect.stringMatching(/\/versions\.json$/),
    ]);
    expect(JSON.parse(github.file(stored[0]))).toEqual({
      infra: { kubernetes_version: "1.30", workers: ["worker-0", "worker-1"] },
    });
    expect(github.botComments(number).filter((body) => body.includes("slipway:plan"))).toHaveLength(1);
  });

  test("workspaces, var files, vars, env and setup reach the engine, for several clusters and stages", async () => {
    const world = await startWorld({ tools: [engine] });
    const variables = ["file", "inline", "ambient", "exported"];
    const body = `input = join(" ", [terraform.workspace, ${variables.map((name) => `length(var.${name})`).join(", ")}])`;
    const spec = (name) => ({
      name,
      env: { TF_VAR_ambient: "123" },
      setup: 'echo "TF_VAR_exported=from-$SLIPWAY_CLUSTER" >> "$SLIPWAY_ENV"',
      stages: ["network", "infra"].map((stage) => ({
        name: stage,
        terraform: {
          dir: "root",
          binary: engine === "opentofu" ? "tofu" : "terraform",
          workspace: name,
          varFiles: ["one.tfvars"],
          vars: { inline: "12" },
          backendConfig: { workspace_dir: join(world.dir, stage) },
        },
      })),
    });
    const { outputs } = await world.ship({
      "root/main.tf": root({ seen: { body } }, variables.map((name) => `variable "${name}" {}`).join("\n")),
      "one.tfvars": 'file = "1"\n',
      "prod.slipway.yaml": JSON.stringify(spec("prod")),
      "staging.slipway.yaml": JSON.stringify(spec("staging")),
    });
    expect(JSON.parse(outputs.clusters)).toEqual(["prod", "staging"]);
    for (const stage of ["network", "infra"]) {
      const seen = (name) => stateAt(join(world.dir, stage, name, "terraform.tfstate")).seen.input.value;
      expect([seen("prod"), seen("staging")]).toEqual(["prod 1 2 3 9", "staging 1 2 3 12"]);
    }
  });
});

test.each(["merge", "squash", "rebase"])("a %s merge of several commits onto a moved base applies", async (method) => {
  const world = await startWorld();
  const { github } = world;
  const number = await world.open(world.clusterFiles({ a: "1" }));
  await world.run(github.pushToPull(number, { "prod/main.tf": root({ a: "2" }) }));
  await world.say(number, "bob", "/approve");
  github.push({ "NOTES.md": "Meanwhile.\n" });

  const { outputs, log } = await world.run(github.merge(number, { method }));
  expect(outputs.result, log).toBe("applied");
  expect(world.inputs()).toEqual({ a: "2" });
});

test("a plan that changed after its approval stops, says what differs, and resumes on /approve", async () => {
  const world = await startWorld();
  const outside = join(world.dir, "outside.txt");
  writeFileSync(outside, "approved");
  const number = await world.approved(world.clusterFiles({ a: { body: `input = file("${outside}")` }, b: "1" }));
  writeFileSync(outside, "changed");

  expect((await world.run(world.github.merge(number))).outputs.result).toBe("blocked");
  expect(world.state()).toEqual({});
  expect(world.lastComment(number)).toMatch(/terraform_data\.a.*input/);
  expect(world.planComment(number)).toContain('"changed"');

  await world.say(number, "bob", "/approve");
  expect(world.inputs()).toEqual({ a: "changed", b: "1" });
});

test("a retry is checked like the first attempt", async () => {
  const world = await startWorld();
  const outside = join(world.dir, "outside.txt");
  writeFileSync(outside, "approved");
  const command = `printf changed > ${outside}; echo connection reset by peer >&2; exit 1`;
  const number = await world.approved(
    world.clusterFiles({
      first: { body: `provisioner "local-exec" { command = "${command}" }` },
      second: { body: `input = file("${outside}")\n  depends_on = [terraform_data.first]` },
    }),
  );

  expect((await world.run(world.github.merge(number))).outputs.result).toBe("blocked");
  expect(Object.keys(world.state())).toEqual(["first"]);
});

test.each(["Looks good to me.", "> /approve", "```\n/approve\n```", "/usr/bin is on PATH", "/cc @carol"])(
  "the comment %j makes no request",
  async (body) => {
    const { github, run } = await startWorld();
    const { number } = github.openPull({ "a.txt": "a" });
    const event = github.comment(number, "bob", body);
    const before = github.requests.length;
    expect((await run(event)).code).toBe(0);
    expect(github.requests.slice(before)).toEqual([]);
  },
);
