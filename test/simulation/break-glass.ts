import { writeAssets } from "../../src/assets/write.ts";
import { applyLocally } from "../../src/flows/local/apply.ts";
import { readConfiguration } from "../../src/flows/local/cli-context.ts";
import type { LocalPlan } from "../../src/flows/local/plan.ts";
import type { Edits } from "./git.ts";
import { createHost } from "./host.ts";
import { createJob, createMachine } from "./runner.ts";
import { SECOND, Violation } from "./scheduler.ts";
import { clusterOf } from "./specs.ts";
import type { World } from "./world.ts";

const ROOT = "/home/bob/repo";

/** `slipway apply CLUSTER --break-glass`, in a clone of the default branch with `edits` not committed. */
export async function breakGlass(
  world: World,
  cluster: string,
  { edits = {}, allowDestroy = true }: { edits?: Edits; allowDestroy?: boolean } = {},
): Promise<string> {
  const { git, oracle, random, runner, scheduler } = world;
  const head = git.tip;
  const workingTree = git.add([head], edits);
  const machine = createMachine(`cli ${runner.machines.length}`, { run: 0, attempt: 0 }, scheduler.now);
  machine.checkouts.set(ROOT, workingTree);
  runner.machines.push(machine);
  const job = createJob(scheduler, machine, { cli: true });
  job.log(`bob breaks the glass on ${cluster} at ${head.slice(0, 7)}, with ${JSON.stringify(edits)}`);

  const [host, tree] = [createHost(world, job), git.treeOf(workingTree)];
  const { clusters, policy } = await readConfiguration(tree);
  const unattended = random.chance(0.5);
  const confirm = async ({ record }: LocalPlan) => {
    if (!unattended) await job.clock.sleep(20 * SECOND);
    const stages = record?.plan.stages ?? [];
    const lines = stages.map((stage) => `${stage.name} ${stage.kind === "planned" ? stage.notes.join() : stage.kind}`);
    oracle.onConfirm(job, lines.join("\n"), allowDestroy);
    return true;
  };
  const [{ result, findings }] = await applyLocally(
    { host, root: ROOT, tree, policy, ledger: world.ledger.ledgerOf(job) },
    clusters.filter(({ name }) => clusterOf(name) === cluster),
    {
      consent: { kind: "first-plan", unattended, confirm },
      allowDestroy,
      lock: { holder: { kind: "person", name: "bob" }, token: machine.name, since: scheduler.now },
      isDead: () => false,
      breakGlass: { by: "bob", committed: git.treeOf(head) },
      head,
      assetStore: { save: (request) => writeAssets({ ...request, disk: host.disk, root: ROOT }) },
    },
  );
  job.log(`ends: ${result}`);
  // Nobody can ask whether a person's apply is alive, so whoever types /unlock during one answers for that.
  const wasUnlocked = oracle.wasUnlockedSince(cluster, machine.startedAt);
  for (const { what } of findings.filter((one) => !(wasUnlocked && one.what.includes("no longer holds the lock"))))
    scheduler.fail(new Violation("no run breaks", `${job.name}: ${what}`));
  if (result === "applied" || result === "no-changes") oracle.onBreakGlass(job, cluster);
  world.count(`break-glass ${result}`);
  return result;
}
