import { output, remoteState } from "./outputs.ts";
import { clusterFiles } from "./story.ts";

/* A shared `network`, and clusters that read it. */

/** Its outputs are `cidr`, `vpc` (an ID, which `generation` renews), and those in `more`. */
export function network(cidr = "10.0", { generation = 1, tag = "a", more = "", spec = {} } = {}) {
  const resources = { range: cidr, tag, vpc: { body: `triggers_replace = ${generation}` } };
  const outputs = output("cidr", "terraform_data.range.input") + output("vpc", "terraform_data.vpc.id") + more;
  return clusterFiles(resources, { name: "network", spec, more: outputs });
}

/** Its resource `net` holds the output that it reads, and its own output `net` hands that on. */
export function byVarsFrom(name: string, ref = "network/infra.cidr", { spec = {}, own = "1" } = {}) {
  const terraform = { varsFrom: { net: ref } };
  return clusterFiles(
    { net: { body: "input = var.net" }, own },
    { name, spec, terraform, more: output("net", "var.net") },
  );
}

export function byRemoteState(name: string, read = "cidr", { from = "network", spec = {}, own = "1" } = {}) {
  const value = `data.terraform_remote_state.${from}.outputs.${read}`;
  return clusterFiles(
    { net: { body: `input = ${value}` }, own },
    { name, spec, more: remoteState(from) + output("net", value) },
  );
}

/** The clusters that an engine has applied since `from`, in order. */
export function appliedSince(story, from = 0): string[] {
  return story.cloud.calls.slice(from).flatMap(({ call, cluster }) => (call === "apply" ? cluster : []));
}

/** Runs the fleet workflow for an event, and each run that follows. Gives the waves of each. */
export async function runFleetChain(story, event): Promise<string[][]> {
  const runs = [];
  for (let fleet = await story.fleet(event); fleet; fleet = await fleet.next()) {
    await fleet.finish();
    runs.push(fleet.jobs.map(({ wave, clusters }) => `${fleet.phase} ${wave + 1} ${clusters.join()}`));
  }
  return runs;
}
