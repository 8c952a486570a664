import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { root, startWorld } from "../support/world.ts";

test("a broken spec gets every problem at once, in the comment and as annotations", async () => {
  const { github, run, planComment } = await startWorld();
  const opened = github.openPull({
    "prod.slipway.yaml": "name: prod\nretry: { timeout: 20 }\nstages:\n  - name: infra\n    terraform: { dri: . }\n",
  });
  const { code, log } = await run(opened);

  expect(code).toBe(1);
  expect(log).toMatch(/^::error .*file=prod\.slipway\.yaml,line=2/m);
  expect(log).toMatch(/^::error .*file=prod\.slipway\.yaml,line=5.*Did you mean "dir"/m);
  expect(log).not.toMatch(/^\s+at /m);
  expect(planComment(opened.number)).toMatch(/prod\.slipway\.yaml:2[^]*prod\.slipway\.yaml:5/);
  expect(github.gate(opened.number).state).toBe("failure");
});

test("a spec in UTF-16 with CRLF and anchors, in a folder with a space and an accent, works like a clean one", async () => {
  const world = await startWorld();
  const spec = [
    "\uFEFFx-base: &base",
    `  backendConfig: { path: ${world.stateFile()} }`,
    "name: prod",
    "stages:",
    "  - name: infra",
    "    terraform: { <<: *base, vars: { k8s: 1.30 } }",
  ].join("\r\n");
  await world.ship({
    "mon café/prod.slipway.yaml": Buffer.from(spec, "utf16le"),
    "mon café/main.tf": root({ a: { body: "input = var.k8s" } }, 'variable "k8s" {}'),
  });
  expect(world.inputs()).toEqual({ a: "1.30" });
  expect(world.github.paths()).toContainEqual(expect.stringMatching(/^mon café\/assets\/prod_.*\/outputs\.json$/));
});

test("a missing variable fails at once, reads as failed, and cannot be approved", async () => {
  const world = await startWorld();
  const opened = world.github.openPull(world.clusterFiles({ a: "1" }, { more: 'variable "region" {}' }));
  const { number } = opened;
  const { code, outputs, log } = await world.run(opened);

  expect({ code, result: outputs.result }).toEqual({ code: 1, result: "failed" });
  expect(log.match(/\] planning /g)).toHaveLength(1);
  expect(world.planComment(number)).toMatch(/failed[^]*region/i);
  expect(world.planComment(number)).not.toMatch(/no changes/i);
  await world.say(number, "bob", "/approve");
  expect(world.github.gate(number).state).toBe("failure");
});

test("sensitive values appear nowhere, nor does the token reach a child", async () => {
  const world = await startWorld({ env: { TF_VAR_password: "marked-s3cret-value" } });
  const { github } = world;
  const leak = "echo $COPY $EXPORTED; env; cat /proc/self/cmdline; git config --list; true";
  const files = world.clusterFiles(
    {
      marked: { body: "input = var.password" },
      copy: {
        body: `input = base64encode("x\${nonsensitive(var.password)}")
  provisioner "local-exec" {
    command     = "(${leak}) | tee ${world.dir}/seen"
    environment = { COPY = terraform_data.marked.output }
  }`,
      },
    },
    {
      spec: { setup: 'v=exported-$(echo s3cret)-value; echo "EXPORTED=$v" >> "$SLIPWAY_ENV"; echo "$v"' },
      more: 'variable "password" { sensitive = true }\noutput "copy" { value = nonsensitive(var.password) }',
    },
  );
  const opened = github.openPull(files);
  const runs = [await world.run(opened), await world.say(opened.number, "bob", "/approve")];
  runs.push(await world.run(github.merge(opened.number)));
  expect(runs[2].outputs.result, runs[2].log).toBe("applied");

  const everything = [
    ...runs.flatMap(({ stdout, stderr, summary }) => [stdout, stderr, summary]),
    ...github.botComments(opened.number),
    github.git("log", "--all", "--patch"),
  ].join("\n");
  for (const secret of ["marked-s3cret-value", "exported-s3cret-value", btoa("xmarked-s3cret-value")]) {
    expect(everything).not.toContain(secret);
  }
  const seen = readFileSync(`${world.dir}/seen`, "utf8");
  expect(seen).toContain("marked-s3cret-value exported-s3cret-value");
  expect(seen).not.toContain(github.token);
});

test.each([
  [{ parallel: "many" }, "parallel"],
  [{ deadline: "90" }, "deadline"],
  [{ mode: "everything" }, "mode"],
])("the inputs %j are refused by name", async (inputs, name) => {
  const { github, run } = await startWorld();
  const { code, log } = await run(github.schedule(), { inputs });
  expect(code).toBe(1);
  expect(log).toContain(`The input ${name} `);
});
