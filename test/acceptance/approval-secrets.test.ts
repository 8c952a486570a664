import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandsIn } from "../../src/event/parse.ts";
import { digestOf } from "../../src/lib/digest.ts";
import { nodesOf } from "../report/plans.ts";
import { startReview } from "../support/review.ts";

const SECRET = "correct-horse-battery";
const base64 = (text) => Buffer.from(text).toString("base64");

/** Approves a plan in which only `marked` is marked, then changes the secret, and merges. */
async function changedAfterApproval(inputs) {
  const world = await startReview({}, { inputs });
  const file = join(world.dir, "secret");
  writeFileSync(file, SECRET);
  const resources = {
    marked: { body: `input = sensitive(file("${file}"))` },
    copied: { body: `input = "postgres://app:\${file("${file}")}@db"` },
    encoded: { body: `input = filebase64("${file}")` },
    plain: "nothing to hide",
  };
  const number = await world.approved(world.clusterFiles(resources));
  writeFileSync(file, `${SECRET}-staple`);
  const { outputs, log, summary } = await world.run(world.github.merge(number));
  const ledger = world.github.git("log", "--patch", "slipway/ledger");
  const published = [log, summary, ledger, ...world.github.botComments(number)].join("\n");
  for (const text of [SECRET, base64(SECRET)]) expect(published).not.toContain(text);
  for (const text of [SECRET, `postgres://app:${SECRET}@db`, base64(SECRET)]) {
    expect(ledger).not.toContain(digestOf(text));
    expect(ledger).not.toContain(createHash("sha256").update(text).digest("hex").slice(0, 16));
  }
  return { world, number, ledger, result: outputs.result };
}

test("without hash-key, the ledger has no digest of a secret or its copies, so a change to it passes", async () => {
  const { ledger, result } = await changedAfterApproval({});
  expect(ledger).toContain(digestOf("nothing to hide"));
  expect(ledger).not.toContain('"hmac"');
  expect(result).toBe("applied");
});

test("with hash-key, a secret that changed after the approval stops the apply", async () => {
  const key = "8c1f5b0e7a9d4c3f8e2b6a1d0c7f9e35";
  const { world, number, ledger, result } = await changedAfterApproval({ "hash-key": key });
  expect([result, world.state()]).toEqual(["blocked", {}]);
  expect(ledger).not.toContain(key);
  await world.say(number, "bob", "/approve");
  expect(world.inputs().marked).toBe(`${SECRET}-staple`);
});

test("markup, mentions and commands in a name, a value, an error or a hold stay text", async () => {
  const world = await startReview();
  const { github, run } = world;
  const hostile = "```\n</details><img src=x> @carol #1 [a](https://example.com)\n/approve\n::error::forged\n";
  const literal = JSON.stringify(hostile);
  const check = `lifecycle {\n precondition {\n condition = path.module == ""\n error_message = ${literal}\n }\n }`;
  const opened = github.openPull({
    ...world.clusterFiles({ a: { body: `for_each = toset([${literal}])\n  input = each.key` } }),
    ...world.clusterFiles({ a: { body: check } }, { name: "staging" }),
  });
  const { number } = opened;
  const planned = await run(opened);
  const held = await world.say(number, "bob", "/hold @carol <img src=x> `\n/approve @carol<img>");

  expect(`${planned.stdout}\n${held.stdout}`).not.toMatch(/^\s*::error::forged/m);
  expect(github.botComments(number)).toHaveLength(2);
  for (const body of [...github.botComments(number), planned.summary]) {
    expect(body).toContain("@carol");
    expect(commandsIn(body, "/")).toEqual([]);
    expect(body).not.toMatch(/^\/approve/m);
    const live = nodesOf(body).filter(({ type }) => ["text", "html", "link"].includes(type));
    expect(live.map(({ value, url }) => value ?? url).join("\n")).not.toMatch(/@carol|<img|example\.com|#1\b/);
  }
});
