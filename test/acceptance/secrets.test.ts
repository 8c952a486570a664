import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../support/temp.ts";
import { startWorld } from "../support/world.ts";

const everythingPublic = ({ github }, number, ...runs) =>
  [
    ...runs.flatMap(({ stdout, stderr, summary }) => [stdout, stderr, summary]),
    ...github.botComments(number),
    github.git("log", "--all", "--patch"),
  ].join("\n");

const scriptCluster = (spec, plan = "true", apply = "true") => ({
  "prod/prod.slipway.yaml": JSON.stringify({ name: "prod", ...spec, stages: [{ name: "s", script: { plan, apply } }] }),
});

test("the text around a secret is shown and bound, though the secret is new in every run", async () => {
  const world = await startWorld({ tools: ["opentofu"] });
  const tag = join(world.dir, "tag");
  writeFileSync(tag, "v1");
  const setup = `printf 'TF_VAR_region=eu-west-1\\nTF_VAR_pin=%s\\n' "pw!($((6 * 7))-$$" >> "$SLIPWAY_ENV"`;
  const body = `input = "\${urlencode(var.pin)}@\${var.region}.example/app:\${file("${tag}")}"
    lifecycle { ignore_changes = [input] }`;
  const more = 'variable "region" {}\nvariable "pin" {}';
  const number = await world.approved(world.clusterFiles({ app: { body } }, { spec: { setup }, more }));
  expect(world.planComment(number)).toContain('"***@eu-west-1.example/app:v1"');

  writeFileSync(tag, "v2");
  const blocked = await world.run(world.github.merge(number));
  expect(blocked.outputs.result, blocked.log).toBe("blocked");
  expect(world.planComment(number)).toContain('"***@eu-west-1.example/app:v2"');

  const applied = await world.say(number, "bob", "/approve");
  expect(applied.outputs.result, applied.log).toBe("applied");
  expect(world.inputs().app).toMatch(/^pw%21%2842-\d+@eu-west-1.example\/app:v2$/);
  expect(everythingPublic(world, number, blocked, applied)).not.toMatch(/pw(?:!\(|%21%28)42/);
});

test("with a hash key, a secret that a script prints may not change after the approval", async () => {
  const world = await startWorld({ tools: [], inputs: { "hash-key": "a-long-random-key" } });
  const applied = join(world.dir, "applied");
  const setup = 'echo "DB_PASSWORD=$FETCHED" >> "$SLIPWAY_ENV"';
  const event = world.github.openPull(
    scriptCluster({ setup }, 'echo "+ password $DB_PASSWORD"; exit 2', `touch ${applied}`),
  );
  const planned = await world.run(event, { env: { FETCHED: "first-password" } });
  expect(world.planComment(event.number)).toContain("+ password ***");
  world.github.advance(60);
  world.github.comment(event.number, "bob", "/approve");

  const blocked = await world.run(world.github.merge(event.number), { env: { FETCHED: "other-password" } });
  expect(blocked.outputs.result, blocked.log).toBe("blocked");
  expect(existsSync(applied)).toBe(false);
  expect(everythingPublic(world, event.number, planned, blocked)).not.toMatch(/(?:first|other)-password/);
});

test("the job's credentials stay out of what a failing setup prints", async () => {
  const world = await startWorld({ tools: [], env: { CLOUD_TOKEN: "tok-5f1c9e7ab3" } });
  const event = world.github.openPull(scriptCluster({ setup: 'set -x; false --token "$CLOUD_TOKEN"' }));
  const planned = await world.run(event);
  expect(world.planComment(event.number)).toContain("false --token ***");
  expect(everythingPublic(world, event.number, planned)).not.toContain("tok-5f1c9e7ab3");
});

test("a command gets the user's own INPUT_ and STATE_ variables, and none of the action's", async () => {
  const world = await startWorld({ tools: [], env: { STATE_BUCKET: "b", INPUT_DIR: "d" } });
  const seen = join(await tempDir(), "seen");
  const setup = `"${process.execPath}" -p 'Object.keys(process.env).join("\\n")' > "${seen}"`;
  await world.run(world.github.openPull(scriptCluster({ setup })));
  expect(
    readFileSync(seen, "utf8")
      .match(/^(?:INPUT|STATE)_.*/gm)
      .sort(),
  ).toEqual(["INPUT_DIR", "STATE_BUCKET"]);
});
