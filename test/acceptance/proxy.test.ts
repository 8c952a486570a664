import { expect, test } from "vitest";
import { cleanEnv } from "../support/child.ts";
import { engineWrapper } from "../support/engine-wrapper.ts";
import { createApp } from "../support/github/apps.ts";
import { behindProxy } from "../support/proxy.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { startWorld } from "../support/world.ts";

test("the main job passes with a proxy as the only way to GitHub, a private CA, and a wrapper around the engine", async () => {
  const world = await startWorld();
  const { github } = world;
  const { origin, proxy, ca, seen } = await behindProxy(github.serverUrl, { login: "runner:p@ss word" });
  const home = await tempDir();
  await writeFiles(home, { ".gitconfig": `[http "${origin}"]\n  sslCAInfo = ${ca}\n` });
  const machine = {
    inputs: createApp(github).inputs,
    env: {
      ...(await engineWrapper("tofu", cleanEnv().PATH)).env,
      ...{ GITHUB_SERVER_URL: origin, GITHUB_API_URL: `${origin}/api/v3` },
      ...{ HOME: home, HTTPS_PROXY: proxy, NO_PROXY: "example.com", NODE_EXTRA_CA_CERTS: ca },
    },
  };
  const opened = github.openPull(world.clusterFiles({ a: "1" }));
  const planned = await world.run(opened, machine);
  expect(planned.outputs.result, planned.log).toBe("changes");
  github.advance(60);
  github.comment(opened.number, "bob", "/approve");
  const applied = await world.run(github.merge(opened.number), machine);

  expect(applied.outputs.result, applied.log).toBe("applied");
  expect(world.inputs()).toEqual({ a: "1" });
  expect(github.paths()).toContainEqual(expect.stringMatching(/outputs\.json$/));
  expect(seen.direct).toBe(0);
});
