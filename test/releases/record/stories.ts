// Each story runs a release up to the moment of the upgrade, and gives its folder of fixtures the name of its key.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runCli, startCli } from "../../support/cli.ts";
import { commitFiles, git, localRepo } from "../../support/git.ts";
import { configMap, yaml } from "../../support/kube-objects.ts";
import { startKube } from "../../support/kube.ts";
import { BREAK, loseRunner, WAIT } from "../../support/steps.ts";
import { tempDir } from "../../support/temp.ts";
import { toolPath } from "../../support/tools.ts";
import { root } from "../../support/world.ts";
import { stateAddress } from "../support/backend.ts";
import { HASH_KEY, startActionScene, startCliScene, stepCommand } from "../support/scene.ts";
import { saveActionScene, saveCliScene, toJson } from "../support/snapshot.ts";

const env = { NODE_OPTIONS: `--import=${new URL("last-year.js", import.meta.url)}` };
const start = (options = {}) => startActionScene({ ...options, env });

const httpRoot = (resources, more = "") => root(resources, more).replace('"local"', '"http"');
const backendOf = (state) => ({ backendConfig: { address: stateAddress(state) } });
const policy = (rule) => ({ ".github/slipway.yaml": yaml({ rules: [rule] }) });
const CREATE_FIRST = "lifecycle { create_before_destroy = true }";
const after = (name) => `depends_on = [terraform_data.${name}]`;
/** A resource whose creation runs the scripted step of its name. */
const step = (name, more = `input = "${name}"`) => ({
  body: `${more}\n  provisioner "local-exec" {\n    command = "${stepCommand(name)}"\n  }`,
});

function cluster(resources, { name = "prod", spec = {}, stage = {}, terraform = {}, more = "" } = {}) {
  const stages = [{ name: "infra", terraform: { ...backendOf(name), ...terraform }, ...stage }];
  return {
    [`${name}/cluster.slipway.yaml`]: yaml({ name, retry: { backoff: "10ms" }, stages, ...spec }),
    [`${name}/main.tf`]: httpRoot(resources, more),
  };
}

/** The private half is thrown away: no test decrypts. */
async function ageRecipient() {
  const [keygen, key] = [toolPath("age", "age-keygen"), join(await tempDir(), "key")];
  execFileSync(keygen, ["-o", key], { stdio: "ignore" });
  return String(execFileSync(keygen, ["-y", key])).trim();
}

const ends = (result, { outputs, log }) => assert.equal(outputs.result, result, log);
const succeeds = ({ code, stderr }) => assert.equal(code, 0, stderr);

/** Starts a run, and returns once the step `name` is waiting. */
async function caughtAt({ steps, start }, name, event) {
  steps.next(name, WAIT);
  const running = await start(event);
  const engine = await steps.reached(running);
  assert(engine, running.output());
  return { running, engine };
}

/** Has a command taken in by a run that works on no cluster, so that what it asks for is still to do. */
function takeIn({ github, run }, number, body) {
  github.advance(60);
  return run(github.comment(number, "bob", body), { inputs: { deadline: "1ms" } });
}

function editState({ backend }, edit, name = "prod") {
  const state = JSON.parse(backend.states[name]);
  edit(state);
  backend.states[name] = toJson({ ...state, serial: state.serial + 1 });
}

async function clone({ github }) {
  const dir = await tempDir();
  git(dir, ["clone", "--quiet", github.dir, "."]);
  git(dir, ["config", "user.name", "Carol"]);
  return dir;
}

export const STORIES = {
  /** #2 has every kind of change, a new cluster with a deferred stage, a comment's approval, a review's and /lgtm. */
  async "approved-pull"(folder) {
    const scene = await start({ inputs: { "hash-key": HASH_KEY } });
    const { github, run, say } = scene;
    const login = 'variable "login" { sensitive = true }\n';
    const terraform = { roles: { data: ["terraform_data.volume"] } };
    const before = { size: "1", volume: { body: "triggers_replace = 1" }, old: "1", kept: "1", worn: "1", from: "1" };
    await scene.ship(cluster(before, { terraform, more: login }));
    await run(github.push(policy({ approvals: 2, requireLgtm: true, checks: ["test -s $SLIPWAY_PLAN_JSON"] })));

    const resources = {
      size: "2",
      volume: { body: "triggers_replace = 2" },
      kept: "1",
      worn: "1",
      to: "1",
      added: { body: 'input = { zones = ["a", "b"], nodes = 3, public = false, volume = terraform_data.volume.id }' },
      login: { body: "triggers_replace = var.login" },
    };
    const more = `${login}moved {\n  from = terraform_data.from\n  to = terraform_data.to\n}\noutput "size" { value = 2 }\n`;
    const stages = [
      { name: "network", terraform: { dir: "network", ...backendOf("edge-network") } },
      { name: "infra", terraform: { dir: "infra", ...backendOf("edge"), varsFrom: { vpc: "network.vpc" } } },
    ];
    const number = await scene.open({
      ...cluster(resources, { terraform, more }),
      "edge/cluster.slipway.yaml": yaml({ name: "edge", stages }),
      "edge/network/main.tf": httpRoot({ vpc: "1" }, 'output "vpc" { value = terraform_data.vpc.id }\n'),
      "edge/infra/main.tf": httpRoot({ nodes: { body: "input = var.vpc" } }, 'variable "vpc" {}\n'),
    });
    await say(number, "alice", "/plan prod --replace terraform_data.worn");
    github.advance(60);
    await run(github.review(number, "carol", "approved"));
    await say(number, "carol", "/approve prod --allow-destroy\n/lgtm");
    await say(number, "bob", "/approve prod edge --allow-destroy");
    assert.equal(github.gate(number).state, "success", github.botComments(number).join("\n"));
    await saveActionScene(folder, scene);
  },

  /** #2 is approved by bob, and held by carol. */
  async hold(folder) {
    const scene = await start();
    await scene.ship(cluster({ size: "1" }));
    const number = await scene.approved(cluster({ size: "2" }));
    await scene.say(number, "carol", "/hold until the freeze ends");
    assert.equal(scene.thread(number).holds.length, 1);
    await saveActionScene(folder, scene);
  },

  /** The apply of #2 was cancelled: `first` is replaced, `slow` is tainted, and `last` is still to be created. */
  async "half-applied"(folder) {
    const scene = await start();
    const files = (n, more) =>
      cluster({
        size: String(n),
        first: step("first", `triggers_replace = ${n}\n  ${after("size")}`),
        ...more,
      });
    await scene.ship(files(1, {}));
    // An earlier create-before-destroy left an object behind.
    editState(scene, ({ resources }) => {
      const { instances } = resources.find(({ name }) => name === "size");
      instances.push({ ...instances[0], deposed: "00000001", attributes: { ...instances[0].attributes, id: "old" } });
    });
    const number = await scene.approved(
      files(2, { slow: step("slow", after("first")), last: step("last", after("slow")) }),
    );
    const { running } = await caughtAt(scene, "slow", scene.github.merge(number));
    running.signal("SIGINT");
    const { log } = await running.finish();
    assert(scene.record().unfinished && !scene.record().lock && !scene.record().parked, log);
    await saveActionScene(folder, scene);
  },

  /** The apply of #2 failed after the update that forces `last` to be replaced, so no new plan holds that replacement. */
  async "owed-replacement"(folder) {
    const scene = await start();
    const files = (n) =>
      cluster({
        size: String(n),
        broken: step("broken", `triggers_replace = ${n}\n  ${after("size")}\n  ${CREATE_FIRST}`),
        last: step(
          "last",
          `${after("broken")}\n  lifecycle {\n    create_before_destroy = true\n    replace_triggered_by = [terraform_data.size]\n  }`,
        ),
      });
    await scene.ship(files(1));
    const number = await scene.approved(files(2));
    scene.steps.next("broken", BREAK);
    ends("failed", await scene.run(scene.github.merge(number)));
    assert(scene.record().journal.some(({ owed }) => owed));
    await saveActionScene(folder, scene);
  },

  /** The apply of #1 failed on staging, and prod comes after it. */
  async parked(folder) {
    const scene = await start();
    const number = await scene.approved({
      ...cluster({ size: "1", broken: step("broken", after("size")) }, { name: "staging" }),
      ...cluster({ size: "1" }, { spec: { after: ["staging"] } }),
    });
    scene.steps.next("broken", BREAK);
    ends("failed", await scene.run(scene.github.merge(number)));
    assert.deepEqual(scene.record().parked.waitsFor, ["staging"]);
    await saveActionScene(folder, scene);
  },

  /** The apply of #1 failed, and GitHub refused the comment that says so. */
  async "unreported-failure"(folder) {
    const scene = await start();
    const number = await scene.approved(cluster({ broken: step("broken") }));
    scene.steps.next("broken", BREAK);
    scene.github.fail({ on: /^issues\/(create|update)-comment$/, with: "forbidden", times: 100 });
    const { log } = await scene.run(scene.github.merge(number));
    assert(scene.record().parked.untold, log);
    await saveActionScene(folder, scene);
  },

  /** `vm` was deleted outside git, and a scheduled run opened issue #2. */
  async drift(folder) {
    const scene = await start();
    await scene.ship(cluster({ vm: "worker", other: "1" }));
    editState(scene, (state) => (state.resources = state.resources.filter(({ name }) => name !== "vm")));
    await scene.run(scene.github.schedule());
    assert(scene.record().drifted && scene.record().issue === 2);
    await saveActionScene(folder, scene);
  },

  /** The runner died in the apply of #1. Also saved: once a run has noticed, and once /unlock was taken in. */
  async killed(folder) {
    const scene = await start();
    const push = scene.github.merge(await scene.approved(cluster({ slow: step("slow") })));
    const { running, engine } = await caughtAt(scene, "slow", push);
    await loseRunner(running, engine);
    assert(scene.record().lock && scene.record().inFlight);
    await saveActionScene(folder, scene);

    ends("blocked", await scene.run(push));
    assert.equal(scene.record().needsPerson.why, "killed");
    await saveActionScene(`${folder}-noticed`, scene);

    const { log } = await takeIn(scene, push.number, "/unlock prod");
    assert(scene.record().toUnlock, log);
    await saveActionScene(`${folder}-unlocked`, scene);
  },

  /** The backend refused the state of #1's apply, which was rescued encrypted. */
  async "unsaved-state"(folder) {
    const scene = await start();
    const spec = { assets: { encryptTo: [await ageRecipient()] } };
    const number = await scene.approved(cluster({ size: "1" }, { spec }));
    scene.backend.refusesWrites = true;
    const { log } = await scene.run(scene.github.merge(number));
    assert(scene.record().needsPerson.rescued, log);
    await saveActionScene(folder, scene);
  },

  /** #1 is from a fork, and vouched for and approved. #2 is from a fork, and nobody has vouched for it. */
  async fork(folder) {
    const scene = await start();
    const { github, run, say } = scene;
    for (const name of ["prod", "other"]) {
      const files = cluster({ size: "1" }, { name, spec: { setup: stepCommand(`setup-${name}`) } });
      await run(github.asTarget(github.openPull(files, { by: "olga", fork: true })));
    }
    await say(1, "bob", `/ok-to-test ${github.pulls()[0].pull.head}`);
    await say(1, "bob", "/approve");
    assert.equal(github.gate(1).state, "success");
    await saveActionScene(folder, scene);
  },

  /** #1 is merged under `apply: manual`. Also saved: once /apply was taken in, and not yet carried out. */
  async "manual-apply"(folder) {
    const scene = await start({ files: policy({ apply: "manual" }) });
    const number = await scene.approved(cluster({ size: "1" }));
    ends("blocked", await scene.run(scene.github.merge(number)));
    await saveActionScene(folder, scene);

    const { log } = await takeIn(scene, number, "/apply --skip-after");
    assert(scene.thread(number).requests.apply.prod && !scene.backend.states.prod, log);
    await saveActionScene(`${folder}-requested`, scene);
  },

  /** The run that took in `/plan --replace` on #2 died while it planned. */
  async "plan-requested"(folder) {
    const scene = await start();
    const spec = { setup: stepCommand("setup") };
    await scene.ship(cluster({ size: "1", worn: "1" }, { spec }));
    const number = await scene.open(cluster({ size: "2", worn: "1" }, { spec }));
    const command = scene.github.comment(number, "alice", "/plan prod --replace terraform_data.worn --upgrade");
    const { running } = await caughtAt(scene, "setup", command);
    running.signal("SIGKILL");
    scene.steps.open();
    await running.finish({ post: false });
    assert(scene.thread(number).requests.plan);
    await saveActionScene(folder, scene);
  },

  /** The run of #2 died between two phases: the control plane is upgraded and not yet checked, the nodes are not. */
  async rollout(folder) {
    const scene = await start();
    const roles = { "control-plane": ["terraform_data.cp"], "node-group": ["terraform_data.nodes"] };
    const files = (version) => {
      const body = `input = { version = "${version}" }`;
      const stage = { ready: [{ command: stepCommand("check") }] };
      return cluster({ cp: { body }, nodes: { body } }, { stage, terraform: { roles } });
    };
    await scene.ship(files("1.30"));
    const { running } = await caughtAt(scene, "check", scene.github.merge(await scene.approved(files("1.31"))));
    running.signal("SIGKILL");
    scene.steps.open();
    await running.finish({ post: false });
    assert(scene.record().phase);
    await saveActionScene(folder, scene);
  },

  /** #2 tore the cluster down, and its spec is still there. */
  async "torn-down"(folder) {
    const scene = await start();
    await scene.ship(cluster({ size: "1" }));
    const number = await scene.open(cluster({ size: "1" }, { spec: { state: "absent" } }));
    await scene.say(number, "bob", "/approve prod --allow-destroy");
    ends("applied", await scene.run(scene.github.merge(number)));
    assert(scene.record().retired && scene.record().gone);
    await saveActionScene(folder, scene);
  },

  /** #2 was approved, and then Carol applied with --break-glass. Also saved: her next such apply, killed. */
  async "break-glass"(folder) {
    const scene = await start();
    await scene.ship(cluster({ size: "1" }));
    await scene.approved(cluster({ size: "2" }));
    const [dir, args] = [await clone(scene), ["apply", "--yes", "--break-glass"]];
    await commitFiles(dir, cluster({ size: "1", urgent: "1" }));
    succeeds(await runCli(dir, args, { env: scene.env }));
    assert(scene.record().voidBefore);
    await saveActionScene(folder, scene);

    await commitFiles(dir, cluster({ size: "1", urgent: "1", slow: step("slow") }));
    scene.steps.next("slow", WAIT);
    const running = await startCli(dir, args, { env: scene.env });
    const engine = await scene.steps.reached(running);
    assert(engine, running.output());
    await loseRunner({ ...running, finish: () => running.exited }, engine);
    assert.equal(scene.record().lock.holder.kind, "person");
    await saveActionScene(`${folder}-killed`, scene);
  },

  /** A converged cluster with inputs of many kinds, and assets in clear and encrypted. */
  async assets(folder) {
    const scene = await start({ inputs: { "hash-key": HASH_KEY } });
    const more = `variable "login" { sensitive = true }
variable "region" {}
module "network" { source = "../modules/network" }
output "region" { value = var.region }
output "login" {
  value     = var.login
  sensitive = true
}
`;
    const spec = {
      watch: ["../config/**"],
      ignore: ["notes/**"],
      setup: "mkdir -p generated && echo node-1 > generated/hosts.ini",
      assets: { files: ["generated/**"], encryptTo: [await ageRecipient()] },
    };
    const resources = { size: "1", banner: { body: 'input = file("../shared/banner.txt")' } };
    await scene.ship({
      ...cluster(resources, { spec, more, terraform: { varFiles: ["prod.tfvars"] } }),
      "prod/prod.tfvars": 'region = "north"\n',
      "prod/README.md": "# prod\n",
      "prod/notes/todo.txt": "Nothing.\n",
      "modules/network/main.tf": 'resource "terraform_data" "vpc" {}\n',
      "shared/banner.txt": "Welcome\n",
      "config/prod.ini": "zone = a\n",
    });
    assert.notDeepEqual(scene.record().sealedAssets, {});
    await saveActionScene(folder, scene);
  },

  /** `slipway plan --out`, on a cluster that the CLI has applied before. */
  async "plan-file"(folder) {
    const ignored = { ".gitignore": ".terraform/\n" };
    const scene = await startCliScene(await localRepo({ ...ignored, ...cluster({ size: "1", old: "1" }) }), { env });
    succeeds(await scene.cli("apply", "--yes"));
    await commitFiles(scene.dir, cluster({ size: "2", added: step("added") }));
    const file = join(await tempDir(), "plan.json");
    succeeds(await scene.cli("plan", "--out", file));
    await saveCliScene(folder, scene, { "plan.json": readFileSync(file) });
  },

  /** A `manifests` stage that the CLI has applied to a real API server. */
  async inventory(folder) {
    const kube = await startKube();
    try {
      const stages = [{ name: "addons", manifests: { path: "addons" } }];
      const dir = await localRepo({
        "cluster.slipway.yaml": yaml({ name: "prod", kubeconfig: { env: "CLUSTER" }, stages }),
        "addons/kept.yaml": yaml(configMap("kept", { size: "1", dropped: "1" })),
        "addons/dropped.yaml": yaml(configMap("dropped", { size: "1" })),
      });
      const scene = await startCliScene(dir, { env: { ...env, CLUSTER: kube.kubeconfig }, tools: ["kubernetes"] });
      succeeds(await scene.cli("apply", "--yes"));
      await commitFiles(dir, {}, "Keep the assets");
      const list = async (path) => (await kube.get(`/api/v1/namespaces/${path}`)).items;
      const [inventory] = await list("kube-system/configmaps?labelSelector=slipway/inventory");
      const { uid } = (await kube.get("/api/v1/namespaces/kube-system")).metadata;
      await saveCliScene(folder, scene, {
        "inventory.json": toJson(inventory),
        "cluster.json": toJson({ uid, configMaps: await list("default/configmaps") }),
      });
    } finally {
      await kube.stop();
    }
  },
};
