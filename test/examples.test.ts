import { readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { loadAll } from "js-yaml";
import { describe, expect, test } from "vitest";
import { readClusters } from "../src/spec/discover.ts";
import { cleanEnv, startChild } from "./support/child.ts";
import { exampleFiles, PROJECT } from "./support/example.ts";
import { memoryTree } from "./support/memory-tree.ts";
import { tempDir, writeFiles } from "./support/temp.ts";

const EXAMPLES = join(PROJECT, "examples");
const isSpec = (path) => /\.slipway\.ya?ml$/.test(path);
const withSpecs = readdirSync(EXAMPLES).filter(
  (name) => !name.includes(".") && Object.keys(exampleFiles(name)).some(isSpec),
);

test.each(withSpecs)("the specs of examples/%s are valid", async (name) => {
  const files = { ...exampleFiles(name), ...(name === "preview" && exampleFiles("laptop")) };
  const { findings, all: clusters } = await readClusters(memoryTree(files));
  expect(findings).toEqual([]);
  expect(clusters.map(({ file }) => file).sort()).toEqual(Object.keys(files).filter(isSpec).sort());
});

test("the examples' Terraform parses, and is formatted", async () => {
  const run = startChild("tofu", ["fmt", "-check", "-recursive"], { cwd: EXAMPLES, env: cleanEnv() });
  expect(await run.exited).toMatchObject({ code: 0, stdout: "" });
});

test("examples/kops-cli has what kOps fills in only at creation, and allows no anonymous request", () => {
  const [{ spec }] = loadAll(readFileSync(join(EXAMPLES, "kops-cli/cluster.yaml"), "utf8"));
  expect(spec).toMatchObject({
    nonMasqueradeCIDR: "100.64.0.0/10",
    authorization: { rbac: {} },
    kubelet: { anonymousAuth: false },
  });
});

test.each([
  ["a new cluster", ""],
  ["a changed cluster", "another spec"],
])("after examples/kops-cli has applied %s, its plan is empty", async (_, stored) => {
  // As kOps does: a creation adds a time and defaults, a changed spec a generation, and `update` compares all of it.
  const kops = `#!/bin/sh
store=$STORE; for arg; do case $arg in file://*) store=\${arg#file://}/c ;; esac; done
case $1 in
  replace)
    if [ ! -s "$store/config" ]; then new="spec with defaults; creationTimestamp"
    elif [ "$(cut -d';' -f1 "$store/config")" != spec ]; then new="spec; generation"
    else new=spec; fi
    echo "$new" > "$store/config" ;;
  reconcile) cp "$store/config" "$store/completed" ;;
  update) cmp -s "$store/config" "$store/completed" && echo "No changes need to be applied" || echo "Will modify" ;;
  rolling-update) echo "No rolling-update required." ;;
esac
`;
  const bin = await tempDir();
  await writeFiles(bin, {
    kops,
    aws: '#!/bin/sh\nfor last; do :; done\ncp "$STORE"/* "$last"\n',
    "store/config": stored,
  });
  const env = { PATH: bin + delimiter + process.env.PATH, STORE: join(bin, "store"), KOPS_CLUSTER_NAME: "c" };
  const run = async (script) => (await startChild(script, [], { cwd: join(EXAMPLES, "kops-cli"), env }).exited).code;
  expect([await run("./plan.sh"), await run("./apply.sh"), await run("./plan.sh")]).toEqual([2, 0, 0]);
});

describe("the plan of examples/kops-cli, with stubs for kops and aws", () => {
  const SAME = "No changes need to be applied";
  const ROLLED = "No rolling-update required.";
  const KOPS = `#!/bin/sh
echo "$*" >> "$CALLS"; echo "I1225 09:00:00 a log line" >&2
case $1 in update) [ "$UPDATE" != fail ] && echo "$UPDATE" ;; rolling-update) echo "$ROLL" ;; esac
`;
  const AWS = '#!/bin/sh\nfor last; do :; done\n[ -z "$STORED" ] || touch "$last/config"\n';

  test.each([
    [{ UPDATE: SAME, ROLL: ROLLED }, 0, ""],
    [{ UPDATE: "Will modify resources:" }, 2, "Will modify resources:"],
    [{ UPDATE: SAME, ROLL: "apps NeedsUpdate" }, 2, "apps NeedsUpdate"],
    [{ UPDATE: "fail" }, 1, "a log line"],
    [{ SLIPWAY_STATE: "absent", STORED: "yes" }, 2, "Delete the cluster"],
    [{ SLIPWAY_STATE: "absent" }, 0, ""],
  ])("with %j exits with %i, and writes only to its copy of the store", async (given, code, said) => {
    const bin = await tempDir();
    await writeFiles(bin, { kops: KOPS, aws: AWS, calls: "" });
    const env = {
      PATH: bin + delimiter + process.env.PATH,
      CALLS: join(bin, "calls"),
      KOPS_CLUSTER_NAME: "c",
      ...given,
    };
    const exit = await startChild("./plan.sh", [], { cwd: join(EXAMPLES, "kops-cli"), env }).exited;

    expect(exit.code).toBe(code);
    expect(exit.stdout + exit.stderr).toMatch(new RegExp(said ? `^.*${said}.*\n$` : "^$"));
    expect(readFileSync(env.CALLS, "utf8")).not.toMatch(/--yes|^replace(?!.* --state file:)/m);
  });
});
