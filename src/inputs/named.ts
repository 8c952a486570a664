import { posix } from "node:path";
import type { Cluster, Stage, TerraformSettings, VarValue } from "../model/cluster.ts";
import { pathAndAncestors } from "../spec/paths.ts";
import { commandReferences } from "./commands.ts";
import { KUSTOMIZATIONS } from "./kubernetes.ts";
import { isExplicit } from "./reference.ts";
import type { Found, Scan, Visit } from "./scan.ts";

/** What a spec names outside its stages. */
export function namedByCluster(scan: Scan, cluster: Cluster): Found {
  const found: Found = { files: [], next: cluster.watch.map((glob) => ({ to: "glob", glob })) };
  const { setup, kubeconfig, dir } = cluster;
  if (setup) command(scan, found, setup, dir);
  if (kubeconfig && "command" in kubeconfig) command(scan, found, kubeconfig.command, dir);
  if (kubeconfig && "file" in kubeconfig) file(scan, found, kubeconfig.file);
  return found;
}

export function namedByStage(scan: Scan, cluster: Cluster, { engine, ready }: Stage): Found {
  const found: Found = { files: [], next: [] };
  const run = (text: string) => command(scan, found, text, cluster.dir);
  for (const check of ready) if ("command" in check) run(check.command);
  switch (engine.kind) {
    case "terraform":
      terraform(scan, found, engine);
      break;
    case "helm":
      if ("dir" in engine.chart) kubernetes(scan, found, engine.chart.dir);
      for (const path of [...engine.values, ...engine.secretValues]) file(scan, found, path);
      break;
    case "manifests":
      if ("path" in engine.source) kubernetes(scan, found, engine.source.path);
      else run(engine.source.render);
      break;
    case "script":
      run(engine.plan);
      run(engine.apply);
  }
  // As in `TF_CLI_ARGS_plan: -var-file=../common.tfvars`.
  const cwd = engine.kind === "terraform" ? engine.dir : cluster.dir;
  for (const value of Object.values(cluster.env)) {
    for (const { path } of commandReferences(value)) {
      scan.follow(found, { path, read: false, folder: isExplicit(path) }, { by: "command", here: cluster.dir, cwd });
    }
  }
  return found;
}

function command(scan: Scan, found: Found, text: string, dir: string): void {
  for (const reference of commandReferences(text))
    scan.follow(found, reference, { by: "command", here: dir, cwd: dir });
}

function file(scan: Scan, found: Found, written: string): string | undefined {
  const { kind, path } = scan.reach(found, written);
  if (kind !== "file" || !scan.filter.admits(path, true)) return undefined;
  found.files.push(path);
  return path;
}

function kubernetes(scan: Scan, found: Found, written: string): void {
  const { kind, path } = scan.reach(
    found,
    KUSTOMIZATIONS.includes(posix.basename(written)) ? posix.dirname(written) : written,
  );
  if (kind === "folder") found.next.push(scan.unit(path) ?? { to: "folder", dir: path, kind: "manifests" });
  else file(scan, found, written);
}

function terraform(
  scan: Scan,
  found: Found,
  { dir, binary, version, vars, varFiles, backendConfig }: TerraformSettings,
): void {
  const { kind, path: cwd } = scan.reach(found, dir);
  if (kind === "folder") found.next.push({ to: "module", dir: cwd, cwd });
  for (const written of backendConfig.files) file(scan, found, written);
  for (const written of varFiles) {
    const path = file(scan, found, written);
    if (path) found.next.push({ to: "values", file: path, here: cwd, cwd });
  }
  for (const path of textsIn(vars).filter((text) => !/^\/|[\n*]/.test(text))) {
    scan.follow(found, { path, read: false, folder: isExplicit(path) }, { by: "terraform", here: cwd, cwd });
  }
  if (!version || !binary)
    found.next.push(...pathAndAncestors(dir).map((above): Visit => ({ to: "versions", dir: above })));
}

function textsIn(value: VarValue): string[] {
  return typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(textsIn);
}
