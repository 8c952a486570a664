import { expect, test } from "vitest";
import { propose, s3 } from "./propose.ts";

const reading = (key) =>
  `data "terraform_remote_state" "a" {\n  backend = "s3"\n  config = { bucket = "b", key = "${key}" }\n}\n`;

test("a root comes after the roots whose state it reads, workspace by workspace", async () => {
  const { clusters } = await propose({
    "net/main.tf": s3("net"),
    "eks/main.tf": s3("eks") + reading("env:/${terraform.workspace}/net"),
    ...Object.fromEntries(["net/dev", "net/prod", "eks/dev", "eks/prod"].map((path) => [`${path}.tfvars`, ""])),
  });
  expect([clusters["eks-dev"].after, clusters["eks-prod"].after]).toEqual([["net-dev"], ["net-prod"]]);
});

test("roots that read each other are not ordered, and say so", async () => {
  const { clusters, texts } = await propose({
    "a/main.tf": s3("a") + reading("b"),
    "b/main.tf": s3("b") + reading("a"),
  });
  expect([clusters.a.after, clusters.b.after]).toEqual([[], []]);
  expect(texts.a).toContain("WARNING: It depends on b and the reverse");
});

test("two roots with one key get a workspace each from their var files, or else a mark", async () => {
  const roots = { "a/main.tf": s3("k"), "b/main.tf": s3("k") };
  const { lines, texts } = await propose({ ...roots, "a/dev.tfvars": "", "b/prod.tfvars": "" });
  expect(lines).toEqual({ dev: "a @dev a/dev.tfvars", prod: "b @prod b/prod.tfvars" });
  expect(texts.dev).toMatch(/GUESS: .*dev and prod would have the same state/);
  expect((await propose(roots)).texts.a).toContain("GUESS: It has the same state as b");
});
