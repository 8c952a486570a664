import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { cleanEnv, startChild } from "../support/child.ts";
import { PROJECT } from "../support/example.ts";
import { localRepo } from "../support/git.ts";
import { startKube } from "../support/kube.ts";
import { builtIn, configMap, deployment, namespace, secret, yaml } from "../support/kube-objects.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { toolPath } from "../support/tools.ts";
import { atMost, median, timed } from "./measure.ts";
import { IMPORT_PEAK } from "./peak-memory.ts";

const ROUNDS = { 500: 5, 5000: 3 };
const CLI = join(process.env.SLIPWAY_BUNDLE ?? join(PROJECT, "dist"), "cli.js");
const PEAK = `import { writeFileSync } from "node:fs";
${IMPORT_PEAK}
process.on("exit", () => writeFileSync(new URL("peak", import.meta.url), String(peakKilobytes())));`;

/** Five objects for each application. In every other one, a round changes the ConfigMap or the Deployment. */
function manifests(name, count, round) {
  const files = Array.from({ length: count / 5 }, (_, n) => {
    const [app, own] = [`app-${n}`, { namespace: name }];
    const version = (turn) => (n % 4 === turn ? round : 0);
    const resources = { requests: { cpu: "100m", memory: "64Mi" } };
    const containers = [{ name: "app", image: `app:${version(0)}`, ports: [{ containerPort: 80 }], resources }];
    const objects = [
      deployment(app, { ...own, containers, spec: { replicas: 0 } }),
      configMap(app, { version: `${version(2)}`, "app.conf": "listen 80\nworkers 4\n" }, own),
      secret(app, { password: `password-of-${n}` }, own),
      builtIn("v1", "Service", app, { ...own, spec: { selector: { app }, ports: [{ port: 80 }] } }),
      builtIn("v1", "ServiceAccount", app, own),
    ];
    return [`addons/${app}.yaml`, yaml(...objects)];
  });
  return Object.fromEntries(files);
}

/** A repository, and a namespace of its own that it has been applied to. */
async function arena(kube, name, count) {
  await kube.apply(namespace(name));
  const stages = [{ name: "addons", manifests: { path: "addons" } }];
  const spec = JSON.stringify({ name, kubeconfig: { env: "KUBECONFIG" }, stages });
  const cwd = await localRepo({ "c.slipway.yaml": spec, ...manifests(name, count, 0) });
  const meter = await tempDir();
  await writeFiles(meter, { "peak.mjs": PEAK });
  const env = { ...cleanEnv(["kubernetes"]), KUBECONFIG: kube.kubeconfig };
  const run = async (program, args, expected) => {
    const { code, stdout, stderr } = await startChild(program, args, { cwd, env }).exited;
    assert.equal(code, expected, (stdout + stderr).slice(-2000));
  };
  const preload = ["--import", pathToFileURL(join(meter, "peak.mjs")).href];
  return {
    change: (round) => writeFiles(cwd, manifests(name, count, round)),
    slipway: (args, code) => run(toolPath("node24", "node"), [...preload, CLI, ...args], code),
    kubectl: (verb, code) => run(toolPath("kubernetes", "kubectl"), [verb, "--server-side", "-f", "addons"], code),
    megabytes: () => Number(readFileSync(join(meter, "peak"), "utf8")) / 1024,
  };
}

async function slipwayRound(side, round) {
  await side.change(round);
  const plan = await timed(() => side.slipway(["plan", "--detailed-exitcode"], 2));
  const planPeak = side.megabytes();
  const apply = await timed(() => side.slipway(["apply", "--yes"], 0));
  return { plan, apply, peak: Math.max(planPeak, side.megabytes()) };
}

async function kubectlRound(side, round) {
  await side.change(round);
  const plan = await timed(() => side.kubectl("diff", 1));
  const rest = await timed(() => side.kubectl("apply", 0).then(() => side.kubectl("diff", 0)));
  return { plan, apply: plan + rest };
}

export default async function manifestsBench() {
  const kube = await startKube({ controllers: true });
  try {
    const [theirs, small] = [await arena(kube, "kubectl", 500), await arena(kube, "small", 500)];
    await theirs.kubectl("apply", 0);
    await small.slipway(["apply", "--yes"], 0);
    const rounds = { theirs: [], small: [], large: [] };
    for (let round = 1; round <= ROUNDS[500]; round++) {
      rounds.theirs.push(await kubectlRound(theirs, round));
      rounds.small.push(await slipwayRound(small, round));
    }

    const large = await arena(kube, "large", 5000);
    await large.slipway(["apply", "--yes"], 0);
    const creation = large.megabytes();
    for (let round = 1; round <= ROUNDS[5000]; round++) rounds.large.push(await slipwayRound(large, round));

    const ratio = (what, step, sides, limit) => {
      const [ours, base] = sides.map((side) => median(rounds[side].map((one) => one[step])));
      return atMost(what, ours / base, limit, `${Math.round(ours)} ms, ${Math.round(base)} ms`);
    };
    return [
      ratio("Plan of 500 objects, 50 changed, against kubectl diff", "plan", ["small", "theirs"], 0.7),
      ratio("Their apply, against kubectl's diff, apply and diff", "apply", ["small", "theirs"], 1),
      ratio("Plan of 5,000 objects, 500 changed, against that of 500", "plan", ["large", "small"], 12),
      ratio("Their apply, against that of 500", "apply", ["large", "small"], 12),
      atMost(
        "Peak memory with 5,000, in MB",
        Math.ceil(Math.max(creation, ...rounds.large.map(({ peak }) => peak))),
        512,
      ),
    ];
  } finally {
    await kube.stop();
  }
}
