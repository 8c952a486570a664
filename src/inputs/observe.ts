import type { Cluster } from "../model/cluster.ts";
import type { Engine } from "../model/engine.ts";
import type { Host } from "../model/host.ts";
import { MAX_OBSERVED, type Observation, type ObservedInputs } from "../model/inputs.ts";
import type { Checkout, Tree } from "../model/repo.ts";
import { isVersionFile } from "../model/version-files.ts";
import { inDefaultAssets } from "../spec/paths.ts";
import { describeEnginePaths } from "./engine-paths.ts";
import { readInputs } from "./read-inputs.ts";
import { withoutUnitCopies } from "./unit-copies.ts";

/** What the steps of one run read, beyond the inputs that text names. */
export interface SeenReads extends ObservedInputs, Pick<Observation, "tooBroad" | "unavailable"> {}

/** The share of the other files from which a step counts as reading everything. */
const NEARLY_ALL = 0.9;

/** What `init` reads is noticed after the plan that follows it. */
const STEP_KINDS: Partial<Record<keyof Engine, keyof ObservedInputs>> = {
  plan: "plan",
  preview: "plan",
  apply: "apply",
};

/**
 * Gives a host that looks, after each command and each plan or apply, at which files of the checkout were read.
 * `seen` fills as the steps end. It is missing when the checkout cannot be watched at all.
 */
export async function observeReads(
  host: Host,
  checkout: Checkout,
  tree: Tree,
  cluster: Cluster,
): Promise<{ host: Host; seen?: SeenReads }> {
  if (!checkout.watchReads) return { host };
  const seen: SeenReads = { plan: [], apply: [], tooBroad: [] };
  const takeReads = await checkout.watchReads();
  if (!takeReads) return { host, seen: { ...seen, unavailable: true } };
  const named = await readInputs(tree, cluster.name);
  const known = new Set([...named.files, ...named.ignored]);

  const isOther = (path: string) => !known.has(path) && !inDefaultAssets(path);
  const countOthers = () => [...tree.files.keys()].filter(isOther).length;

  const note = async (step: string, kind: keyof ObservedInputs | undefined, unit?: string) => {
    const touched = await takeReads();
    if (!kind) return;
    const read = unit === undefined ? touched : await withoutUnitCopies(tree, unit, touched);
    const others = read.filter(isOther);
    // Slipway reads the version files itself, to see whether they name an engine.
    const candidates = others.filter((path) => !isVersionFile(path));
    const { files } = await readInputs(tree, cluster.name, { observed: candidates });
    const found = files.filter((path) => !known.has(path));
    if (found.length === 0) return;
    // A small repository may hold little but one cluster's files. No tool of that cluster reads its spec, though.
    const readsAll = read.includes(cluster.file) && others.length >= NEARLY_ALL * countOthers();
    if (readsAll || new Set([...seen.plan, ...seen.apply, ...found]).size > MAX_OBSERVED) {
      if (!seen.tooBroad.includes(step)) seen.tooBroad.push(step);
    } else seen[kind] = [...new Set([...seen[kind], ...found])].sort();
  };

  const { setup, kubeconfig } = cluster;
  const beforeEachPlan = [setup, kubeconfig && "command" in kubeconfig ? kubeconfig.command : undefined];
  const run: Host["shell"]["run"] = (command) => {
    const precedesPlan = beforeEachPlan.some((line) => line === command.run);
    const step = !precedesPlan ? "a check" : command.run === setup ? "setup" : "the kubeconfig command";
    return host.shell.run(command).finally(() => note(step, precedesPlan ? "plan" : "apply"));
  };
  const openEngine: Host["openEngine"] = (context) => {
    const { name, engine } = context.stage;
    const { isReadBySlipway, unit } = describeEnginePaths(engine);
    return afterEachStep(host.openEngine(context), (kind) =>
      note(`the ${kind} of stage ${name}`, isReadBySlipway ? undefined : kind, unit),
    );
  };
  return { host: { ...host, shell: { ...host.shell, run }, openEngine }, seen };
}

function afterEachStep(engine: Engine, after: (kind: keyof ObservedInputs) => Promise<void>): Engine {
  return new Proxy(engine, {
    get(target, key: keyof Engine) {
      const method = Reflect.get(target, key) as ((...args: unknown[]) => Promise<unknown>) | undefined;
      const kind = STEP_KINDS[key];
      if (!method || !kind) return method;
      return (...args: unknown[]) => method.apply(target, args).finally(() => after(kind));
    },
  });
}

/** What is stored and said of it. Nothing when there is nothing to say. */
export function toObservation(seen: SeenReads | undefined, known: readonly string[]): Observation | undefined {
  if (!seen) return undefined;
  const { tooBroad, unavailable } = seen;
  const files = [...new Set([...seen.plan, ...seen.apply])].sort();
  if (files.length + tooBroad.length === 0 && !unavailable) return undefined;
  return { files, learnt: files.filter((path) => !known.includes(path)), tooBroad, unavailable };
}
