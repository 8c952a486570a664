// Whatever users of a release have written is still taken. Each test first checks that it uses all that was recorded.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { describe, expect, test } from "vitest";
import { root } from "../../scripts/setup.js";
import { runCli } from "../support/cli.ts";
import { startFleet } from "../support/fleet.ts";
import { localRepo } from "../support/git.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { NAMED_FILES, POLICY, SPECS } from "./support/every-key.ts";
import { loadActionScene, loadCliScene, readJson, releases } from "./support/snapshot.ts";

const readYaml = (...path: string[]) => load(readFileSync(join(...path), "utf8"));
const missing = (wanted: string[], present: string[]) => wanted.filter((one) => !present.includes(one));

/** As in `stages.terraform.dir`, and `state=absent` for each word that a key takes. */
function keysOfSchema(schema, path = ""): string[] {
  return [
    ...(schema.enum ?? []).map((word) => `${path}=${word}`),
    ...[schema.items ?? [], schema.anyOf ?? []].flat().flatMap((inner) => keysOfSchema(inner, path)),
    ...Object.entries(schema.properties ?? {}).flatMap(([key, inner]) => {
      return [`${path}.${key}`, ...keysOfSchema(inner, `${path}.${key}`)];
    }),
  ];
}

function keysOfData(data, path = ""): string[] {
  if (Array.isArray(data)) return data.flatMap((item) => keysOfData(item, path));
  if (typeof data !== "object") return [`${path}=${data}`];
  return Object.entries(data).flatMap(([key, inner]) => [`${path}.${key}`, ...keysOfData(inner, `${path}.${key}`)]);
}

describe.each(releases())("the interface of $commit", ({ story }) => {
  const [released, current] = [readYaml(story("interface", "action.yml")), readYaml(root, "action.yml")];

  test("action.yml has every input with its default, every output, and no new input that is required", () => {
    const defaults = ({ inputs }) =>
      Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, input.default]));
    expect(defaults(current)).toMatchObject(defaults(released));
    expect(missing(Object.keys(released.outputs), Object.keys(current.outputs))).toEqual([]);
    expect(Object.values(current.inputs).filter(({ required }) => required)).toEqual([]);
  });

  test.each(readdirSync(story("interface", "workflows")))("%s uses only inputs and outputs that exist", (name) => {
    const file = story("interface", "workflows", name);
    const steps = Object.values(readYaml(file).jobs)
      .flatMap((job) => job.steps)
      .filter(({ uses }) => uses?.includes("/slipway@"));
    const inputs = steps.flatMap((step) => Object.keys(step.with ?? {}));
    const outputs = [...readFileSync(file, "utf8").matchAll(/steps\.slipway\.outputs\.([\w-]+)/g)].map(
      ([, one]) => one,
    );
    expect(steps).not.toEqual([]);
    expect(missing(inputs, Object.keys(current.inputs))).toEqual([]);
    expect(missing(outputs, Object.keys(current.outputs))).toEqual([]);
  });

  test("a fleet's jobs take every input and set every output", async () => {
    const { github, run, backend } = await loadActionScene(story("parked"));
    const common = {
      "github-token": github.token,
      parallel: "1",
      deadline: "1h",
      "assets-dir": "kept",
    };
    // A new hash-key would void the approval. The story that was recorded with one is applied only with it.
    const given = new Set(Object.keys(readJson(story("approved-pull", "inputs.json"))));
    const job = (event, options) => {
      const inputs = { ...common, ...options.inputs };
      for (const name of Object.keys(inputs)) given.add(name);
      return run(event, { ...options, inputs });
    };

    const fleet = await startFleet({ github, run: job }, github.comment(1, "bob", "/retry"));
    expect(missing(Object.keys(released.outputs), Object.keys(fleet.route.outputs))).toEqual([]);
    expect(fleet.route.outputs.phase, fleet.route.log).toBe("apply");
    // The released workflow reads these keys, and moves these folders between jobs.
    const entry = (cluster) => ({
      cluster,
      phase: "apply",
      environment: "",
      artifact: expect.stringMatching(/^slipway-/),
    });
    expect(fleet.waves).toMatchObject([[entry("staging")], [entry("prod")], []]);
    await fleet.jobs();
    expect(readdirSync(fleet.dir).sort()).toEqual(
      ["slipway-route", ...fleet.waves.flat().map((one) => one.artifact)].sort(),
    );
    const { outputs, log } = await fleet.report();
    expect(outputs, log).toMatchObject({ result: "applied", "has-changes": "true", resume: "" });
    expect(backend.inputs("prod")).toEqual({ size: "1" });
    expect(github.paths()).toContainEqual(expect.stringMatching(/^kept\/prod_.*\/outputs\.json$/));

    // An input that was no longer read would not be refused.
    for (const name of ["resume", "parallel", "deadline"]) {
      const refused = await job(github.dispatch(), { inputs: { mode: "route", [name]: "nonsense" } });
      expect([name, refused.code]).toEqual([name, 1]);
      expect(refused.log).toContain(name);
    }
    expect(missing(Object.keys(released.inputs), [...given])).toEqual([]);
  });

  test("every command in a comment is accepted, with all its flags", async () => {
    const { github, run, thread } = await loadActionScene(story("hold"));
    const values = {
      CLUSTER: "prod",
      ADDRESS: "terraform_data.size",
      ID: thread(2).revisions.at(-1).id,
      SHA: github.pulls()[1].pull.head,
      REASON: "a freeze",
    };
    const lines: string[] = readJson(story("interface", "commands.json")).map((usage) =>
      usage.replace(/[[\]…]/g, "").replace(/[A-Z]+/g, (name) => values[name]),
    );
    github.advance(60);
    const events = lines.map((line) => github.comment(/^\/(apply|retry|unlock)/.test(line) ? 1 : 2, "bob", line));
    // One run takes in all the comments of its pull request.
    for (const number of [2, 1]) await run(events.findLast((event) => event.number === number));

    const reactions = events.map(({ id }, index) => [lines[index], github.reactions(id)]);
    expect(reactions).toEqual(lines.map((line) => [line, ["+1"]]));
  });

  test("every command of the CLI runs, with all its flags", async () => {
    const { cli } = await loadCliScene(story("plan-file"));
    const dir = await tempDir();
    const [saved, shown] = [join(dir, "saved.json"), join(dir, "shown.json")];
    await writeFiles(dir, { "shown.json": JSON.stringify({ format_version: "1.2", planned_values: {} }) });
    const recorded: Record<string, string[]> = readJson(story("interface", "cli.json"));
    const replace = ["--replace", "terraform_data.size"];
    const calls = [
      { args: ["--version"] },
      { args: ["init", "--fleet", "--action", "acme/slipway@v1", "--dry-run"] },
      { args: ["validate"] },
      { args: ["list", "--changed-since", "HEAD~1"] },
      { args: ["plan", "prod", "--markdown"] },
      { args: ["plan", "--out", saved, "--json", "--detailed-exitcode", "--upgrade", ...replace], code: 2 },
      { args: ["apply", "--plan", saved, "--allow-destroy", "--json"] },
      { args: ["apply", "prod", "--yes", "--break-glass"] },
      { args: ["status", "--json"] },
      { args: ["render", shown, "--json"] },
      ...Object.keys(recorded).map((command) => ({ args: [command, "--help"].filter(Boolean) })),
    ];

    const used = calls.flatMap(({ args }) => args.map((arg) => `${args[0].startsWith("-") ? "" : args[0]} ${arg}`));
    const flags = Object.entries(recorded).flatMap(([command, all]) =>
      all.map((one) => `${command} ${one.split(" ")[0]}`),
    );
    expect(missing(flags, used)).toEqual([]);
    for (const { args, code = 0 } of calls) {
      const ran = await cli(...args);
      expect(ran.code, `slipway ${args.join(" ")}\n${ran.stderr}`).toBe(code);
      if (args.includes("--json")) expect(JSON.parse(ran.stdout).clusters).toHaveLength(1);
    }
  });

  test("every key of a spec and of the policy is valid", async () => {
    for (const [schema, data] of Object.entries({ cluster: SPECS, policy: POLICY })) {
      const keys = keysOfSchema(readJson(story("interface", "schemas", `${schema}.json`)));
      expect(keys.length).toBeGreaterThan(10);
      expect(missing(keys, keysOfData(data))).toEqual([]);
    }
    const specs = Object.fromEntries(SPECS.map((spec) => [`${spec.name}.slipway.yaml`, JSON.stringify(spec)]));
    const files = { ...NAMED_FILES, ...specs, ".github/slipway.yaml": JSON.stringify(POLICY) };
    const repo = await localRepo(files);
    const { code, stdout, stderr } = await runCli(repo, ["validate"]);
    expect(code, stdout + stderr).toBe(0);

    // A key that is not known is refused, so one that was dropped would have been.
    for (const file of ["prod.slipway.yaml", ".github/slipway.yaml"]) {
      await writeFiles(repo, { ...files, [file]: files[file].replace("{", '{"neverReleased":1,') });
      const refused = await runCli(repo, ["validate"]);
      expect(refused.code).toBe(1);
      expect(refused.stdout + refused.stderr).toContain("neverReleased");
    }
  });
});
