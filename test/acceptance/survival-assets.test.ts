import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BREAK } from "../support/steps.ts";
import { startScriptedWorld } from "../support/scripted-world.ts";
import { root } from "../support/world.ts";
import { ageKey } from "../assets/fixtures.ts";

const below = (paths, folder) =>
  paths.filter((path) => path.startsWith(folder)).map((path) => path.slice(folder.length));
const output = (value) => `output "size" { value = "${value}" }`;

test("files and outputs are committed onto a tip that moved, secrets only encrypted, and escapes not at all", async () => {
  const key = await ageKey();
  const { merged, startUntilStep, run, github, steps, step, clusterFiles, dir, lastComment } =
    await startScriptedWorld();
  const [password, outside] = ["correct-horse-battery", join(dir, "outside.txt")];
  writeFileSync(outside, "not the repository's");
  const more = `${output(3)}\nvariable "password" { sensitive = true }
    output "login" {
      value     = "admin:\${var.password}"
      sensitive = true
    }`;
  const assets = { dir: "assets", files: ["generated/**"], encryptTo: [key.recipient] };
  const setup = `echo TF_VAR_password=$(cat ${join(dir, "password")}) >> $SLIPWAY_ENV`;
  writeFileSync(join(dir, "password"), password);
  const push = await merged(clusterFiles({ a: step("a"), b: step("b") }, { spec: { assets, setup }, more }));
  steps.next(
    "a",
    `mkdir generated; cd generated; echo hosts > inventory.ini; echo "pw $TF_VAR_password" > app.conf
     ln -s ${outside} link; head -c 11000000 /dev/zero > huge.bin`,
  );
  const running = await startUntilStep("b", push);
  github.push({ "NOTES.md": "During the apply.\n" });
  steps.open();
  const { code, log, outputs } = await running.finish();

  expect(code, log).toBe(0);
  expect(below(github.paths(), "prod/assets/")).toEqual([
    "files/prod/generated/app.conf.age",
    "files/prod/generated/inventory.ini",
    "outputs.json",
    "outputs/infra/login.age",
    "versions.json",
  ]);
  expect(github.file("NOTES.md")).toBe("During the apply.\n");
  expect(JSON.parse(github.file("prod/assets/outputs.json"))).toEqual({ infra: { size: "3" } });
  expect(key.decrypt(github.bytes("prod/assets/outputs/infra/login.age"))).toBe(`admin:${password}`);
  expect(key.decrypt(github.bytes("prod/assets/files/prod/generated/app.conf.age"))).toBe(`pw ${password}\n`);
  expect(lastComment(push.number)).toMatch(/huge\.bin.* is larger than 10 MiB[^]*link.* leads out of the repository/);
  expect([github.git("log", "--all", "--patch"), log, lastComment(push.number)].join()).not.toContain(password);

  expect(outputs["assets-commit"]).toBe(github.tip());
  const again = await run(github.push({ "NOTES.md": "Later.\n" }));
  expect(again.outputs).toMatchObject({ result: "no-changes", clusters: "[]", "assets-commit": "" });
});

test("a failed apply keeps its assets on assets.branch, in the folder that its retry uses too", async () => {
  const { land, say, github, steps, step, clusterFiles } = await startScriptedWorld({
    env: { SLIPWAY_ASSETS_DIR: "kept" },
  });
  const spec = { assets: { branch: "cluster-assets", files: ["*.log"] } };
  steps.next("a", `echo first > one.log; ${BREAK}`, "echo second > two.log");
  const { number, code } = await land(clusterFiles({ a: step("a") }, { spec }));
  expect(code).toBe(1);
  const [first] = github.paths("cluster-assets");
  expect(first).toMatch(/^kept\/prod_\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d\/files\/prod\/one\.log$/);

  await say(number, "alice", "/retry");
  const folder = first.slice(0, first.indexOf("files/"));
  expect(github.paths("cluster-assets")).toEqual(
    ["files/prod/one.log", "files/prod/two.log", "outputs.json", "versions.json"].map((path) => folder + path),
  );
  expect(below(github.paths(), "kept")).toEqual([]);
});

test("a protected branch gets one pull request, which later applies update and whose merge applies nothing", async () => {
  const settings = { inputs: { "assets-dir": "from-input" }, env: { SLIPWAY_ASSETS_DIR: "from-env" } };
  const { land, run, github, clusterFiles, lastComment } = await startScriptedWorld(settings);
  github.protect("main");
  github.allowActionsToOpenPulls();
  const { number, code, log } = await land(clusterFiles({ a: "1" }, { more: output(1) }));
  expect(code, log).toBe(0);
  await land({ "prod/main.tf": root({ a: "2" }, output(2)) });

  const waiting = github.pulls().filter(({ open }) => open);
  expect(waiting).toHaveLength(1);
  expect(lastComment(number)).toContain(`are in pull request #${waiting[0].number}`);
  expect((await run(github.merge(waiting[0].number))).outputs.clusters).toBe("[]");
  const stored = github.paths().find((path) => path.endsWith("outputs.json"));
  expect(stored).toMatch(/^from-input\/prod_/);
  expect(JSON.parse(github.file(stored))).toEqual({ infra: { size: "2" } });
});

test("a folder outside the repository is refused before anything is applied", async () => {
  const { land, clusterFiles, inputs } = await startScriptedWorld();
  const { code, log } = await land(clusterFiles({ a: "1" }), { inputs: { "assets-dir": "../elsewhere" } });
  expect(code).toBe(1);
  expect(log).toContain("../elsewhere");
  expect(inputs()).toEqual({});
});
