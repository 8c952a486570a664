import { describe, expect, test } from "vitest";
import { writeFiles } from "../../support/temp.ts";
import { BINARIES, checkout, openStage } from "./stage.ts";

const FAILS = `provisioner "local-exec" { command = "test ! -e broken" }`;
const CREATES_FIRST = `lifecycle { create_before_destroy = true }`;
const resource = (name, ...lines) =>
  `resource "terraform_data" "${name}" {\n triggers_replace = fileexists("broken")\n ${lines.join("\n")}\n}\n`;

describe.each(BINARIES)("%s", (binary) => {
  test("a failed apply says what became of each object, also to the post step", async () => {
    const common = [
      resource("fine"),
      resource("tainted", FAILS),
      resource("lost", "input = terraform_data.tainted.id"),
      resource("both", CREATES_FIRST, FAILS),
      resource("waits", CREATES_FIRST, "input = terraform_data.both.id"),
      resource("held", CREATES_FIRST),
      resource("holder", CREATES_FIRST, "input = terraform_data.held.id", FAILS),
      resource("kept", `provisioner "local-exec" {\n when = destroy\n command = "false"\n}`),
    ].join("");
    const root = await checkout({ "infra/main.tf": common + resource("forgotten") });
    const stage = await openStage(binary, root);
    await stage.converge();
    const removed = `removed {\n from = terraform_data.forgotten\n lifecycle { destroy = false }\n}`;
    await writeFiles(root, { "infra/broken": "", "infra/main.tf": common + resource("new", FAILS) + removed });
    await stage.plan();

    const report = await stage.apply();
    expect(report.completed.sort()).toEqual(["terraform_data.fine", "terraform_data.forgotten"]);
    expect(report.started).not.toContain("terraform_data.waits");
    expect(report.unfinished).toEqual({
      "terraform_data.lost": { outcome: "failed", oldObject: "destroyed" },
      "terraform_data.tainted": { outcome: "tainted", oldObject: "destroyed" },
      "terraform_data.both": { outcome: "tainted", oldObject: "deposed" },
      "terraform_data.holder": { outcome: "tainted", oldObject: "deposed" },
      "terraform_data.held": { outcome: "failed", oldObject: "deposed" },
      "terraform_data.kept": { outcome: "failed" },
      "terraform_data.new": { outcome: "tainted" },
    });
    expect((await stage.engine.recoverApply(stage.attempt)).unfinished).toEqual(report.unfinished);
    expect((await stage.engine.recoverApply()).unfinished).toEqual({
      ...report.unfinished,
      "terraform_data.forgotten": { outcome: "unknown" },
    });
  });

  test("a creation that was killed has no known result", async () => {
    const kills = `provisioner "local-exec" { command = "test ! -e broken || kill -9 $PPID" }`;
    const root = await checkout({ "infra/main.tf": resource("a", kills) });
    const stage = await openStage(binary, root);
    await stage.converge();
    await writeFiles(root, { "infra/broken": "" });
    await stage.plan();
    expect((await stage.apply()).unfinished).toEqual({
      "terraform_data.a": { outcome: "unknown", oldObject: "destroyed" },
    });
  });
});
