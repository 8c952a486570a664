import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { PROJECT } from "../support/example.ts";
import { startGitHub } from "../support/github/index.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { toolPath } from "../support/tools.ts";
import { atMost, race } from "./measure.ts";

const ROUNDS = 101;

export default async function noCommand() {
  const github = await startGitHub({ files: { "README.md": "" } });
  const event = github.comment(github.openPull({ "a.txt": "a" }).number, "bob", "Looks good to me.");
  const dir = await tempDir();
  await writeFiles(dir, { "event.json": JSON.stringify(event.payload), "empty.mjs": "" });
  const env = {
    GITHUB_EVENT_NAME: event.name,
    GITHUB_EVENT_PATH: join(dir, "event.json"),
    GITHUB_API_URL: github.apiUrl,
    GITHUB_SERVER_URL: github.serverUrl,
  };
  const node = toolPath("node24", "node");
  const script = (file) => () => assert.equal(spawnSync(node, [file], { env, timeout: 10_000 }).status, 0);
  const [empty, action] = await race(ROUNDS, [script(join(dir, "empty.mjs")), script(join(PROJECT, "dist/action.js"))]);
  await github.stop();
  return [
    atMost(
      "A comment with no command, against an empty script",
      action / empty,
      1.2,
      `${action.toFixed(1)} ms, ${empty.toFixed(1)} ms`,
    ),
    atMost("Its requests", github.requests.length, 0),
  ];
}
