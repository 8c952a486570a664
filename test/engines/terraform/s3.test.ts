import { spawn } from "node:child_process";
import { afterAll, beforeAll, expect, test } from "vitest";
import { toolPath } from "../../support/tools.ts";
import { BINARIES, checkout, must, openStage } from "./stage.ts";

let moto;
let url;

beforeAll(async () => {
  moto = spawn(toolPath("moto", "moto_server"), ["-H", "127.0.0.1", "-p", "0"], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  url = await new Promise((resolve, reject) => {
    let said = "";
    moto.on("exit", () => reject(new Error(said)));
    moto.stderr.on("data", (chunk) => {
      const address = /(http:\/\/127\.0\.0\.1:\d+)\s/.exec((said += chunk))?.[1];
      if (address) resolve(address);
    });
  });
});
afterAll(() => void moto?.kill());

test.each(BINARIES)("%s on S3: a plan writes nothing, and a dead apply's lock is cleared", async (binary) => {
  const bucket = `${url}/${binary}`;
  await fetch(bucket, { method: "PUT" });
  const keys = async () =>
    [...(await (await fetch(bucket)).text()).matchAll(/<Key>(.*?)<\/Key>/g)].map(([, key]) => key);
  const switches = [
    "use_lockfile",
    "use_path_style",
    "skip_credentials_validation",
    "skip_metadata_api_check",
    "skip_requesting_account_id",
  ];
  const values = {
    ...{ bucket: binary, key: "c.tfstate", region: "us-east-1", endpoints: { s3: url } },
    ...Object.fromEntries(switches.map((name) => [name, "true"])),
  };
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
  must(await next.engine.unlock(next.bounds));
  await next.converge();
  expect(await keys()).toEqual(["env:/prod/c.tfstate"]);
  expect(await (await open("plan")).plan()).toMatchObject({ changes: [], identity: expect.any(String) });
});
