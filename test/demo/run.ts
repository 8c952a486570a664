// The whole story, with the committed bundle, a real engine, real git and a stand-in for GitHub.
import assert from "node:assert/strict";
import { join } from "node:path";
import { styleText } from "node:util";
import { runAction } from "../support/action.ts";
import { exampleFiles } from "../support/example.ts";
import { startGitHub } from "../support/github/index.ts";
import { tempDir } from "../support/temp.ts";

const began = Date.now();
const paint = (style, text) => (process.stdout.isTTY ? styleText(style, text) : text);
const say = (text) => console.log(`\n${paint("bold", `== ${text}`)}\n`);
const show = (text) => console.log(text.replace(/\n*<!-- slipway:.*/, "").replace(/^/gm, paint("dim", "  | ")));

const github = await startGitHub({ files: { "README.md": "# Our clusters\n" } });
// The runner's disk is emptied after each job, so the state is kept outside it.
const env = { TF_CLI_ARGS_init: `-backend-config=path=${join(await tempDir(), "local.tfstate")}` };
const run = async (event) => {
  const ran = await runAction(github, event, { env, tools: ["opentofu"] });
  assert.equal(ran.code, 0, ran.log);
  return ran;
};

try {
  say("alice opens a pull request that adds examples/local. Slipway plans it and comments:");
  const opened = github.openPull(exampleFiles("local"), { by: "alice", title: "Add the local cluster" });
  const { number } = opened;
  const gate = (state) => {
    assert.equal(github.gate(number).state, state);
    console.log(`\n  slipway/gate: ${state}, "${github.gate(number).description}"`);
  };
  await run(opened);
  show(github.botComments(number)[0]);
  gate("pending");

  say("alice comments /approve on her own change:");
  await run(github.comment(number, "alice", "/approve"));
  show(github.botComments(number).at(-1));
  gate("pending");

  say("bob comments /approve. The plan comment now begins:");
  await run(github.comment(number, "bob", "/approve"));
  show(github.botComments(number)[0].split("<details>")[0].trim());
  gate("success");

  say("alice merges. One step fails at first, and is planned, checked and applied again with more time:");
  const { log, outputs } = await run(github.merge(number, { method: "squash" }));
  assert.equal(outputs.result, "applied");
  show(
    log
      .split("\n")
      .filter((line) => /^\[local\/infra\] (?:planning|applying|apply failed|completed|failed) /.test(line))
      .join("\n"),
  );

  say("Slipway reports on the pull request:");
  show(github.botComments(number).at(-1));

  say("and has committed the assets:");
  show(github.git("show", "--stat", "--patch", "--format=medium", outputs["assets-commit"]));
} finally {
  await github.stop();
}
console.log(`\nDone in ${Math.round((Date.now() - began) / 1000)} s.`);
