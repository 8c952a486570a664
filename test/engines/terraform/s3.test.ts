import { afterAll, beforeAll, expect, test } from "vitest";
import { startMoto } from "../../support/moto.ts";
import { BINARIES, checkout, must, openStage } from "./stage.ts";

let moto;

beforeAll(async () => void (moto = await startMoto()));
afterAll(() => moto?.stop());

test.each(BINARIES)("%s on S3: a plan writes nothing, and a dead apply's lock is cleared", async (binary) => {
  await moto.makeBucket(binary);
  const keys = () => moto.keys(binary);
  const values = moto.backendConfig(binary, "c.tfstate");
  const root = await checkout({
    "infra/main.tf": `terraform {\n backend "s3" {}\n}
      resource "terraform_data" "a" {
        provisioner "local-exec" { command = "test -e died || { touch died; kill -9 $PPID; }" }
      }`,
  });
  const open = (phase) => openStage(binary, root, { phase, workspace: "prod", backendConfig: { values, files: [] } });

  expect((await (await open("plan")).plan()).blank).toBe(true);
  expect(await keys()).toEqual([]);

  const dying = await open("apply");
  await dying.plan();
  expect((await dying.apply()).killed).toBe(true);
  expect(await keys()).toEqual(["env:/prod/c.tfstate", "env:/prod/c.tfstate.tflock"]);

  const next = await open("apply");
  must(await next.engine.unlock(next.attempt));
  await next.converge();
  expect(await keys()).toEqual(["env:/prod/c.tfstate"]);
  expect(await (await open("plan")).plan()).toMatchObject({ changes: [], identity: expect.any(String) });
});
