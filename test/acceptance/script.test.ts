import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startWorld } from "../support/world.ts";

const TOKEN = "tok-5f1c9e7ab3";

/** A tool that keeps the file `pools` equal to `wanted`. Its first sync is cut off half-way. */
const TOOL = `#!/bin/sh
[ "$SLIPWAY_STATE" = present ] && wanted=wanted || wanted=/dev/null
touch "$CLOUD/pools"
if [ "$1" = diff ]; then
  cmp -s "$CLOUD/pools" $wanted && exit 0
  echo "Comparing $(pwd)/wanted, logged in with $TOKEN"
  diff "$CLOUD/pools" $wanted | grep '^[<>]'
  exit 2
fi
echo "$SLIPWAY_TIMEOUT" >> "$CLOUD/timeouts"
if [ ! -e "$CLOUD/tried" ]; then
  touch "$CLOUD/tried"
  echo "half-made" > "$CLOUD/pools"
  echo "token $TOKEN: connection reset by peer" >&2
  exit 1
fi
cat $wanted > "$CLOUD/pools"
`;

test("a script stage is approved by its lines, retried with more time, and torn down", async () => {
  const world = await startWorld({ tools: [] });
  const { github, dir } = world;
  const cloud = (name) => readFileSync(join(dir, name), "utf8");
  writeFileSync(join(dir, "token"), TOKEN);
  const spec = (state) =>
    JSON.stringify({
      name: "prod",
      state,
      env: { CLOUD: dir },
      watch: ["wanted"],
      setup: 'echo "TOKEN=$(cat "$CLOUD/token")" >> "$SLIPWAY_ENV"',
      retry: { timeout: "5m", backoff: "10ms" },
      stages: [{ name: "pools", script: { plan: "./tool.sh diff", apply: "./tool.sh sync" } }],
    });
  const number = await world.approved({
    "prod/prod.slipway.yaml": spec("present"),
    "prod/tool.sh": TOOL,
    "prod/wanted": "small\nlarge\n",
  });
  expect(world.planComment(number)).toContain("> large");

  writeFileSync(join(dir, "pools"), "made-by-hand\n");
  const blocked = await world.run(github.merge(number));
  expect(blocked.outputs.result, blocked.log).toBe("blocked");
  expect(existsSync(join(dir, "timeouts"))).toBe(false);
  expect(world.planComment(number)).toContain("< made-by-hand");

  const applied = await world.say(number, "bob", "/approve");
  expect(applied.outputs.result, applied.log).toBe("applied");
  expect([cloud("pools"), cloud("timeouts")]).toEqual(["small\nlarge\n", "300\n600\n"]);
  expect(world.lastComment(number)).toContain("connection reset by peer");
  expect([applied.log, ...github.botComments(number), JSON.stringify(world.record())].join()).not.toContain(TOKEN);

  const teardown = await world.open({ "prod/prod.slipway.yaml": spec("absent") });
  expect(world.planComment(teardown)).toContain("< large");
  await world.say(teardown, "bob", "/approve");
  const removed = await world.run(github.merge(teardown));
  expect(removed.outputs.result, removed.log).toBe("applied");
  expect(cloud("pools")).toBe("");
});
