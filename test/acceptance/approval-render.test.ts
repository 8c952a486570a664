import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { bigPlan } from "../support/big-plan.ts";
import { cleanEnv } from "../support/child.ts";
import { runCli } from "../support/cli.ts";
import { corpusDir } from "../support/corpus.ts";
import { localRepo } from "../support/git.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { toolPath } from "../support/tools.ts";
import { root } from "../support/world.ts";

async function render(text, ...flags) {
  const dir = await tempDir();
  await writeFiles(dir, { "prod.json": text });
  return runCli(dir, ["render", "prod.json", ...flags]);
}

test("render and plan --markdown print the same comment, but for the versions", async () => {
  const resources = (version) => ({
    policy: { body: `input = jsonencode({ Statement = [{ Action = "get", Resource = "v${version}" }] })` },
    values: `replicas: ${version}\nimage: app\n`,
    node: { body: `triggers_replace = ${version}` },
    [`only_in_${version}`]: "1",
  });
  const dir = await localRepo({
    "prod.slipway.yaml": "name: prod\nstages: [{ name: infra, terraform: {} }]\n",
    "main.tf": root(resources(1)),
  });
  const tofu = (...args) =>
    execFileSync(toolPath("opentofu", "tofu"), args, { cwd: dir, env: cleanEnv(), encoding: "utf8" });
  tofu("init");
  tofu("apply", "-auto-approve");
  await writeFiles(dir, { "main.tf": root(resources(2), 'output "version" { value = 2 }') });
  tofu("plan", "-out=plan.bin");

  const rendered = await render(tofu("show", "-json", "plan.bin"));
  const planned = await runCli(dir, ["plan", "--markdown"]);
  // A plan's JSON names neither its engine nor its providers' versions.
  expect(rendered.stdout).toBe(planned.stdout.replace(/\*\*Versions\*\*\n\n```text\n[^`]*```\n\n/, ""));
  await expect(rendered.stdout).toMatchFileSnapshot("expected/render.md");
});

test.each([
  ["is cut short", JSON.stringify(bigPlan(3)).slice(0, 400)],
  ["has plan format 2.0", JSON.stringify({ ...bigPlan(3), format_version: "2.0" })],
  ["is not a plan", '{ "name": "package" }'],
])("render refuses a file that %s", async (reason, text) => {
  const { code, stdout, stderr } = await render(text);
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toContain(`prod.json ${reason}`);
});

test("5,000 changes give a comment under the limit that names each destruction", async () => {
  const plan = bigPlan(5000);
  const { stdout } = await render(JSON.stringify(plan));
  const doomed = plan.resource_changes.filter(({ change }) => change.actions.includes("delete"));
  expect(doomed).toHaveLength(200);
  expect(doomed.filter(({ address }) => !stdout.includes(address))).toEqual([]);
  expect(Buffer.byteLength(stdout)).toBeLessThan(65_536);
  expect(stdout).toContain("| 2,400 | 2,400 | **100** | **100** |");
  expect(stdout).not.toContain("password-of-node");
});

describe.skipIf(!corpusDir())("public plans", () => {
  const dir = join(corpusDir() ?? "", "plans");
  const names = corpusDir() ? readdirSync(dir, { recursive: true }).filter((name) => name.endsWith(".json")) : [];
  const actionOf = ({ address, previous_address = address, change: { actions, importing } }) => {
    if (actions.includes("create") && actions.includes("delete")) return "replace";
    if (actions.length === 1 && actions[0] !== "no-op") return actions[0];
    return importing ? "import" : previous_address === address ? undefined : "move";
  };

  test.each(names)("%s", async (name) => {
    const { errored, format_version, resource_changes = [] } = JSON.parse(readFileSync(join(dir, name), "utf8"));
    const [json, comment] = await Promise.all([["--json"], []].map((flags) => runCli(dir, ["render", name, ...flags])));
    const { clusters } = JSON.parse(json.stdout);
    if (errored || parseInt(format_version) > 1) {
      expect([json.code, clusters]).toEqual([1, []]);
      return expect(json.stderr).toContain(`${name} ${errored ? "is of a plan that failed" : "has plan format"}`);
    }
    const expected = resource_changes
      .filter((one) => one.mode !== "data" && actionOf(one))
      .map((one) => ({ address: one.address, action: actionOf(one) }));
    expect(clusters).toMatchObject([{ stages: [{ changes: expected }] }]);

    const [head = [], , cells = []] = (comment.stdout.match(/^\|.*/gm) ?? []).map((line) => line.split(/ ?\| ?/));
    const columns = { create: "Add", update: "Change", replace: "Replace", delete: "Delete" };
    for (const [action, title] of Object.entries(columns)) {
      const shown = Number(cells[head.indexOf(title)]?.replace(/\D/g, "") ?? 0);
      expect(shown, title).toBe(expected.filter((one) => one.action === action).length);
    }
  });
});
