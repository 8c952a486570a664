import { expect, test } from "vitest";
import { propose, RESOURCE, s3 } from "./propose.ts";

const FILES = {
  "net/main.tf": s3("net"),
  "eks/main.tf": s3("eks"),
  "eks/a.tfvars": "",
  "eks/b.tfvars": "",
  "eks/env/prod.tfvars": "",
};
const from = (text, more = {}) => propose({ ...FILES, "atlantis.yaml": `version: 3\n${text}`, ...more });
const withSteps = (steps) =>
  from(`projects: [{ name: p, dir: eks, workspace: a, workflow: w }]\nworkflows: { w: { plan: { steps: ${steps} } } }`);

test("each project is a spec, with its name, workspace, engine and order, and no guess", async () => {
  const { lines, engines, clusters, written } = await from(`projects:
  - &net
    name: Network
    dir: ./net/
    terraform_version: v1.5.7
    autoplan:
      when_modified: [
        "*.tf", "../config/*.json", "!docs/**"
      ]
  - { name: eks/prod, dir: eks, workspace: prod, terraform_distribution: opentofu, terraform_version: 1.9.0, depends_on: [Network] }
  - <<: *net
    name: late
    workspace: late
    execution_order_group: 1
`);
  expect(lines).toEqual({ Network: "net", prod: "eks @prod eks/env/prod.tfvars", late: "net @late" });
  expect(engines).toMatchObject({
    Network: { binary: "terraform", version: "1.5.7" },
    prod: { binary: "tofu", version: "1.9.0" },
  });
  expect(clusters).toMatchObject({
    Network: { watch: ["config/*.json"], ignore: ["net/docs/**"], after: [] },
    prod: { after: ["Network"] },
    late: { after: ["Network", "prod"] },
  });
  expect(Object.values(written).join("")).not.toMatch(/GUESS|NOT CARRIED/);
});

test("a workflow's arguments are read as its shell reads them", async () => {
  const { engines, clusters, texts } = await withSteps(`[
    { env: { name: AWS_PROFILE, value: prod } },
    { init: { extra_args: ['-backend-config="key=\${WORKSPACE}/a b"', -upgrade=false] } },
    { plan: { extra_args: ["-var 'role=arn:a=b'", -var-file, $WORKSPACE.tfvars] } },
    { run: "terraform plan -input=false -out $PLANFILE -var-file=b.tfvars" } ]`);
  expect(clusters.p.env).toEqual({ AWS_PROFILE: "prod" });
  expect(engines.p).toMatchObject({
    backendConfig: { values: { key: "a/a b" } },
    vars: { role: "arn:a=b" },
    varFiles: ["eks/a.tfvars", "eks/b.tfvars"],
  });
  expect(texts.p).not.toContain("NOT CARRIED");
});

test.each([
  ['[{ run: "./login.sh\\nname: x" }]', "run: ./login.sh name: x"],
  ["[{ multienv: ./env.sh }]", "multienv: ./env.sh"],
  ["[{ env: { name: A, command: date } }]", "env: A"],
  ["[{ env: { name: a-b, value: c } }]", "env: a-b"],
  ["[{ plan: { extra_args: [-target=a.b] } }]", "-target=a.b"],
  ["[{ plan: { extra_args: [-var-file=none.tfvars] } }]", "none.tfvars"],
  ["[{ plan: { extra_args: [-var, a=$TOKEN] } }]", "a=$TOKEN"],
  ["[{ init: { extra_args: [-backend-config=a.tfvars, -backend-config=key=k] } }]", "key=k"],
])("the step %s is listed, in the spec and in the notes", async (steps, listed) => {
  const { texts, notes } = await withSteps(steps);
  expect(texts.p.split("\n").filter((line) => line.startsWith("# NOT CARRIED OVER"))).toEqual([
    expect.stringContaining(listed),
  ]);
  expect(notes).toContain(listed.split(" name")[0]);
});

test("so is every other key, a project with no root, and a root with no project", async () => {
  const { lines, texts, notes } = await from(`automerge: true
projects:
  - { dir: net, workflow: server, terraform_version: "1.5", repo_locks: { mode: on_apply }, later: 1, depends_on: [none],
      apply_requirements: [approved, mergeable], autoplan: { enabled: false, when_modified: ["!a", a] } }
  - dir: gone
`);
  expect(lines).toEqual({ net: "net" });
  for (const word of [
    '"server"',
    "terraform_version: 1.5",
    "repo_locks",
    "later",
    "depends_on: none",
    "mergeable",
    "autoplan.enabled",
    "!a",
  ])
    expect(texts.net).toContain(word);
  expect(notes).toMatch(/`automerge`[^]*atlantis.yaml:6: the project in gone[^]*Atlantis does not apply: eks/);
});

test("a project that names no engine is a guess where the repository shows OpenTofu", async () => {
  expect((await from("projects: [{ dir: net }]", { Makefile: "a:\n\ttofu plan" })).texts.net).toContain(
    "binary: tofu # GUESS",
  );
});

test("a glob, autodiscovery and a Terragrunt project", async () => {
  const more = {
    "live/dev/terragrunt.hcl": "",
    "live/dev/main.tf": RESOURCE,
    "live/prod/main.tf": s3("p"),
    "live/docs/README.md": "",
  };
  const { lines } = await from(
    "autodiscover: { mode: enabled, ignore_paths: [eks] }\nprojects: [{ dir: live/* }]",
    more,
  );
  expect(lines).toEqual({ dev: "terragrunt live/dev", prod: "live/prod", net: "net" });
});

test.each(["projects: [", "projects: { dir: net }", "projects: [net]"])("%s is refused at its line", async (text) => {
  await expect(from(text)).rejects.toMatchObject({ findings: [{ at: { file: "atlantis.yaml", line: 2 } }] });
});
