import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startReview } from "../support/review.ts";
import { root } from "../support/world.ts";

test("an approval of an edited plan comment does not count, whichever run comes first", async () => {
  const world = await startReview();
  const { github, run } = world;
  const number = await world.open(world.clusterFiles({ a: "1" }));
  const real = world.planComment(number);
  const { id } = github.comments(number).find(({ body }) => body === real);
  const forge = () => {
    github.advance(60);
    const edit = github.editComment(id, "## No changes", { by: "alice" });
    github.advance(60);
    return edit;
  };
  const wasRefused = (reply) => {
    expect(world.lastComment(number)).toContain(reply);
    expect([world.gate(number), world.planComment(number)]).toEqual(["pending", real]);
  };

  forge();
  await run(github.comment(number, "bob", "/approve"));
  wasRefused("changed by somebody else");

  const undone = forge();
  github.comment(number, "carol", "/approve");
  github.editComment(id, real, { by: "alice" });
  await run(undone);
  wasRefused("from `carol` was not carried out.** The plan comment was changed by somebody else");

  await run(forge());
  await run(github.comment(number, "bob", "/approve"));
  wasRefused("Read it again, then comment `/approve --plan");

  await world.say(number, "bob", "/approve");
  expect(world.gate(number)).toBe("success");
});

test("a pull request that only adds a provisioner needs approval, although its plan is empty", async () => {
  const world = await startReview();
  const { github, run } = world;
  await world.ship(world.clusterFiles({ a: "1" }));
  const mark = join(world.dir, "ran");
  const body = `input = "1"\n  provisioner "local-exec" { command = "touch ${mark}" }`;
  const opened = github.openPull({ "prod/main.tf": root({ a: { body } }) });

  expect((await run(opened)).outputs["has-changes"]).toBe("false");
  expect(world.gate(opened.number)).toBe("pending");
  expect(world.planComment(opened.number)).toContain("/approve prod");
  await world.say(opened.number, "bob", "/approve");
  expect(world.gate(opened.number)).toBe("success");
  expect(existsSync(mark)).toBe(false);
});
