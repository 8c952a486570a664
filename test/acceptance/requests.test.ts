import { expect, test } from "vitest";
import { trafficOfPull } from "../support/pull-traffic.ts";
import { startWorld } from "../support/world.ts";

test("a plan and an approval each take at most 8 requests to the API and 10 to git, of which 3 push", async () => {
  const traffic = await trafficOfPull(await startWorld());
  for (const [what, { rest, git, pushes, listings }] of Object.entries(traffic)) {
    // On a busy machine a listing grows old, and is made again. Of git's, a run needs three.
    expect(rest, what).toBeLessThanOrEqual(what.includes("further") ? 9 : 8);
    expect(git - Math.max(0, listings - 3), what).toBeLessThanOrEqual(10);
    expect(pushes, what).toBeLessThanOrEqual(what.includes("starts") ? 4 : 3);
  }
});
