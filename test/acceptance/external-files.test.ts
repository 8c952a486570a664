import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { gitmodules } from "../support/github/bare.ts";
import { lfsPointer } from "../support/github/lfs.ts";
import { startScriptedWorld } from "../support/scripted-world.ts";

const ATTRIBUTES = { ".gitattributes": "*.bin filter=lfs -text\n" };
const moduleOf = (name) => ({ "main.tf": `resource "terraform_data" "${name}" { input = "${name}" }` });

/** The `env` that the manual gives Slipway's step, for this server. */
function recipe({ serverUrl }, token) {
  const page = readFileSync(join(import.meta.dirname, "../../docs/private-repositories.md"), "utf8");
  const text = /```yaml\n(- uses[^]*?)```/.exec(page)[1];
  const [{ env }] = load(text.replaceAll("https://github.com", serverUrl).replace(/\$\{\{.*\}\}/, token));
  return { ...env, GIT_CONFIG_COUNT: String(env.GIT_CONFIG_COUNT) };
}

test("with the manual's recipe, private modules, a private submodule and an LFS file are planned and applied", async () => {
  const { github, run, clusterFiles, inputs, planComment } = await startScriptedWorld({
    files: { ".github/slipway.yaml": "rules: [{ approvals: 0 }]" },
    // Unless the recipe turns the SSH address into this server's, git must not dial it.
    env: { GIT_ALLOW_PROTOCOL: "http" },
  });
  const remote = await github.addRepository("acme/modules", moduleOf("remote"), { isPrivate: true });
  const vendored = await github.addRepository("acme/vendored", moduleOf("vendored"), { isPrivate: true });
  const more = `module "https" { source = "git::${remote.url}" }
    module "ssh" { source = "git@github.com:acme/modules.git" }
    module "vendored" { source = "../vendor" }
    resource "terraform_data" "large" { input = file("\${path.module}/../data/large.bin") }`;
  const opened = github.openPull({
    ...ATTRIBUTES,
    ...clusterFiles({}, { more }),
    // No cluster reads these, though two lie in its folder.
    ...gitmodules({ vendor: ["../vendored.git", vendored.commit], "prod/theme": ["../gone.git", "1".repeat(40)] }),
    "prod/diagram.bin": lfsPointer("never pushed"),
    "media/video.bin": lfsPointer("never pushed either"),
    "data/large.bin": github.storeInLfs("from LFS"),
  });

  const refused = await run(opened);
  expect([refused.code, refused.log]).toEqual([1, expect.not.stringContaining("initialising")]);
  expect(planComment(opened.number)).toMatch(/prod reads the submodule vendor, which could not be fetched/);

  const token = github.tokenFor("carol");
  const env = recipe(github, token);
  const planned = await run(opened, { env });
  expect(planned.code, planned.log).toBe(0);
  const applied = await run(github.merge(opened.number), { env });
  expect(inputs(), applied.log).toEqual({ remote: "remote", vendored: "vendored", large: "from LFS" });
  const published = [
    planned.stdout,
    applied.stdout,
    ...github.botComments(opened.number),
    github.git("log", "--all", "-p"),
  ];
  expect(published.join()).not.toContain(token);
});

test("what a cluster turns out to read is refused by name, in the action and in a clone that lacks it", async () => {
  const { github, run, clone } = await startScriptedWorld({ tools: [] });
  const { url, commit } = await github.addRepository("acme/vendored", { file: "x" });
  const spec = (plan, more = {}) => ({
    "prod/cluster.slipway.yaml": JSON.stringify({
      name: "prod",
      stages: [{ name: "s", script: { plan, apply: "true" } }],
      ...more,
    }),
  });
  // It finds nothing, and would call that "no changes".
  const plan = 'up=$(dirname "$PWD"); test -e "$up/$(echo rodnev | rev)/file"; cat "$up/$(echo nib.egral | rev)"; true';
  const files = { ...ATTRIBUTES, ...gitmodules({ vendor: [url, commit] }), "large.bin": github.storeInLfs("large") };
  const { code, log } = await run(github.openPull({ ...files, ...spec(plan) }));
  expect(code).toBe(1);
  expect(log).toMatch(/tried to read the submodule vendor[^]*Add \.\.\/vendor to `watch`[^]*the LFS file large\.bin/);

  github.push({ ...files, ...spec(plan, { watch: ["../vendor", "../large.bin"] }) });
  const ran = await (await clone()).cli("plan", { tools: [] });
  expect([ran.code, ran.stdout + ran.stderr]).toEqual([
    1,
    expect.stringMatching(/git lfs pull[^]*git submodule update/),
  ]);
});
