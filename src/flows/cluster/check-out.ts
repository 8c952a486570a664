import { posix } from "node:path";
import { findNamedInputs } from "../../inputs/named-inputs.ts";
import { observeReads, type SeenReads } from "../../inputs/observe.ts";
import { readInputs } from "../../inputs/read-inputs.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { Engine } from "../../model/engine.ts";
import type { Host } from "../../model/host.ts";
import { Outage } from "../../model/outage.ts";
import { findingsOf, Problem, type Finding } from "../../model/problem.ts";
import type { Checkout, Repo, Tree, Unfetched } from "../../model/repo.ts";
import { isWithin, pathAndAncestors } from "../../spec/paths.ts";
import { checkoutName } from "../action-context.ts";

/** Nothing says what a check reads, and a repository's large files are rarely among it. */
const MAX_LFS_BYTES_FOR_CHECKS = 1024 * 1024;

/** An apply's own result must be recorded whatever it read. The plan that follows it fails instead. */
const GUARDED_STEPS: (keyof Engine)[] = ["init", "plan", "preview"];

export function checkOutForChecks(repo: Repo, commit: string, name: string): Promise<Checkout> {
  return repo.checkout(commit, name, (_path, size = 0) => size <= MAX_LFS_BYTES_FOR_CHECKS);
}

/**
 * With the submodules and LFS files that are among the cluster's inputs, or would be but for `ignore`. LFS files beside
 * them come too, because a tool such as Helm loads a whole folder, pictures and all.
 */
export async function checkOutCluster(repo: Repo, commit: string, { name }: Cluster, as = name): Promise<Checkout> {
  const { files, ignored } = await readInputs(await repo.tree(commit), name);
  const inputs = new Set([...files, ...ignored]);
  const folders = new Set(files.map((path) => posix.dirname(path)).filter((dir) => dir !== "."));
  const isBeside = (path: string) => pathAndAncestors(path).some((dir) => folders.has(dir));
  return repo.checkout(
    commit,
    checkoutName(as),
    (path, size) => inputs.has(path) || (size !== undefined && isBeside(path)),
  );
}

/**
 * The host to run a cluster's engines on. What the checkout lacks is refused by name: at once if the cluster is known
 * to read it, and otherwise when a step has tried to.
 */
export async function watchCheckout(
  host: Host,
  checkout: Checkout,
  tree: Tree,
  cluster: Cluster,
): Promise<{ host: Host; seen?: SeenReads }> {
  const { unfetched = [] } = checkout;
  if (unfetched.length === 0) return observeReads(host, checkout, tree, cluster);
  const refuse = (isAtFault: (one: Unfetched) => boolean) => {
    const missing = unfetched.filter(isAtFault);
    const findings = missing.map((one) => explainUnfetched(one, cluster));
    if (missing.length > 0)
      throw new (missing.every(({ error }) => error instanceof Outage) ? Outage : Problem)(findings);
  };
  const openEngine: Host["openEngine"] = (context) =>
    afterGuardedSteps(host.openEngine(context), () => refuse((one) => one.wasRead()));
  const observed = await observeReads({ ...host, openEngine }, checkout, tree, cluster);
  if (observed.seen?.unavailable) {
    const { files } = await readInputs(tree, cluster.name);
    refuse(({ path }) => files.some((input) => isWithin(path, input)));
  }
  const named = new Set(await findNamedInputs(tree, cluster, { commandFolders: false }));
  refuse(({ path }) => named.has(path));
  return observed;
}

function afterGuardedSteps(engine: Engine, after: () => void): Engine {
  return new Proxy(engine, {
    get(target, key: keyof Engine) {
      const method = Reflect.get(target, key) as ((...args: unknown[]) => Promise<unknown>) | undefined;
      if (!method || !GUARDED_STEPS.includes(key)) return method;
      return (...args: unknown[]) => method.apply(target, args).finally(after);
    },
  });
}

function explainUnfetched({ path, kind, error }: Unfetched, { name, file, dir }: Cluster): Finding {
  const [cause] = error === undefined ? [] : findingsOf(error);
  if (cause)
    return { what: `${name} reads the ${kind} ${path}, which could not be fetched. ${cause.what}`, fix: cause.fix };
  return {
    at: { file, key: "watch" },
    what: `${name} tried to read the ${kind} ${path}, which was not fetched because nothing names it as an input.`,
    fix: `Add ${posix.relative(dir, path)} to \`watch\`, or to \`ignore\` if its changes do not matter. Either has it fetched.`,
  };
}
