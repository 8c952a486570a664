import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { exampleFiles } from "../support/example.ts";
import { git, localRepo } from "../support/git.ts";
import { writeFiles } from "../support/temp.ts";
import { root, startStateDir } from "../support/world.ts";

async function setUp(resources = { a: "1" }, options) {
  const states = await startStateDir();
  const dir = await localRepo(states.clusterFiles(resources, options));
  const cli = (line, more) => runCli(dir, line.split(" "), more);
  return { ...states, repo: dir, cli, file: join(states.dir, "saved.plan") };
}

test("validate and list read the working tree", async () => {
  const { cli, repo, clusterFiles } = await setUp();
  await writeFiles(repo, clusterFiles({ a: "1" }, { name: "staging" }));
  expect(await cli("validate")).toMatchObject({ code: 0, stdout: "No problems in 2 cluster specs.\n" });
  expect((await cli("list")).stdout).toBe("prod\nstaging\n");
  expect((await cli("list --changed-since HEAD")).stdout).toBe("staging\n");

  await writeFiles(repo, { "bad.slipway.yaml": "name: bad\nstage: []\n" });
  const { code, stderr } = await cli("validate");
  expect(code).toBe(1);
  expect(stderr).toMatch(/bad\.slipway\.yaml:2[^]*Did you mean "stages"/);
});

test("the example applies with a retry, writes its assets and commits nothing", async () => {
  const repo = await localRepo(exampleFiles("local", "."));
  const head = git(repo, ["rev-parse", "HEAD"]);
  expect((await runCli(repo, ["plan", "--detailed-exitcode"])).code).toBe(2);

  const { code, stdout } = await runCli(repo, ["apply", "--yes", "--json"]);
  const [{ result, stages }] = JSON.parse(stdout).clusters;
  expect({ code, result }).toEqual({ code: 0, result: "applied" });
  expect(stages[0].attempts.filter(({ step }) => step === "apply")).toMatchObject([
    { timeoutMs: 60_000, outcome: "transient" },
    { timeoutMs: 120_000, outcome: "ok" },
  ]);
  expect(readdirSync(join(repo, "assets"))).toEqual([expect.stringMatching(/^local_\d{4}-/)]);
  expect(git(repo, ["rev-parse", "HEAD"])).toBe(head);
  expect((await runCli(repo, ["plan", "--detailed-exitcode"])).code).toBe(0);
});

test("apply asks, and no answer is a no", async () => {
  const { cli, inputs } = await setUp();
  expect((await cli("apply")).code).toBe(3);
  expect((await cli("apply", { input: "no\n" })).code).toBe(3);
  expect(inputs()).toEqual({});
  expect((await cli("apply", { input: "yes\n" })).code).toBe(0);
  expect(inputs()).toEqual({ a: "1" });
});

test("a plan file covers what it showed, for the files that it was made from", async () => {
  const { cli, inputs, repo, file } = await setUp({ a: { body: "input = var.x" } }, { more: 'variable "x" {}' });
  await cli(`plan --out ${file}`, { env: { TF_VAR_x: "planned" } });
  const other = await cli(`apply --plan ${file} --json`, { env: { TF_VAR_x: "other" } });
  expect({ code: other.code, ...JSON.parse(other.stdout).clusters[0] }).toMatchObject({ code: 3, result: "blocked" });

  await writeFiles(repo, { "prod/extra.tf": "# Changes nothing that a plan shows.\n" });
  expect((await cli(`apply --plan ${file}`, { env: { TF_VAR_x: "planned" } })).code).toBe(3);
  expect(inputs()).toEqual({});
  await writeFiles(repo, { "prod/extra.tf": null });
  expect((await cli(`apply --plan ${file}`, { env: { TF_VAR_x: "planned" } })).code).toBe(0);
  expect(inputs()).toEqual({ a: "planned" });
});

test("a plan file that was made with no key is not applied with one", async () => {
  const { cli, inputs, file } = await setUp();
  await cli(`plan --out ${file}`);
  const { code, stdout, stderr } = await cli(`apply --plan ${file}`, { env: { SLIPWAY_HASH_KEY: "key" } });
  expect([code, inputs()]).toEqual([3, {}]);
  expect(stdout + stderr).toMatch(/was made without .?SLIPWAY_HASH_KEY/);
});

test("a replacement in a plan file is carried out once", async () => {
  const { cli, state, file } = await setUp();
  await cli("apply --yes");
  const first = state().a.id;
  await cli(`plan --replace terraform_data.a --out ${file}`);
  await cli(`apply --plan ${file}`);
  const second = state().a.id;
  expect(second).not.toBe(first);
  expect((await cli(`apply --plan ${file}`)).code).toBe(0);
  expect(state().a.id).toBe(second);
});

test("a protected deletion needs --allow-destroy", async () => {
  const { cli, inputs, repo } = await setUp(
    { a: "1", b: "1" },
    { terraform: { roles: { data: ["terraform_data.b"] } } },
  );
  await cli("apply --yes");
  await writeFiles(repo, { "prod/main.tf": root({ a: "2" }) });
  expect((await cli("apply --yes")).code).toBe(3);
  expect(inputs()).toEqual({ a: "1", b: "1" });
  expect((await cli("apply --yes --allow-destroy")).code).toBe(0);
  expect(inputs()).toEqual({ a: "2" });
});

test("a failed plan is one JSON object that reads failed, and leaves no plan file", async () => {
  const { cli, repo, file } = await setUp();
  await cli(`plan --out ${file}`);
  await writeFiles(repo, { "prod/main.tf": "resource {" });
  const { code, stdout } = await cli(`plan --json --detailed-exitcode --out ${file}`);
  expect({ code, result: JSON.parse(stdout).clusters[0].result }).toEqual({ code: 1, result: "failed" });
  expect(existsSync(file)).toBe(false);
});

test.each([
  ["plan prdo --json", /no cluster named "prdo"/],
  ["plan --frobnicate --json", /unknown option/],
  ["apply --plan FILE --json", /cut short/],
])("%s is refused", async (line, message) => {
  const { cli, file } = await setUp();
  writeFileSync(file, '{"slipwayPlan":1,');
  const { code, stdout, stderr } = await cli(line.replace("FILE", file));
  expect(code).toBe(1);
  expect(stderr).toMatch(message);
  expect(JSON.parse(stdout).clusters).toEqual([]);
});
