import { childPath, isTerraformSource } from "../spec/paths.ts";
import { addToolFile, detectKubernetesPackage, resolveAndAddLinks } from "./follow-reference.ts";
import type { ScanContext, ScanResult } from "./scan-task.ts";

/**
 * For a folder in which a command may read anything, as `helmfile sync` or `make` does. Left out is what has an owner
 * of its own: Terraform code, and whatever a spec names. What this cluster's own spec names is found from there.
 */
export function scanCommandFolder(scan: ScanContext, result: ScanResult, top: string): void {
  const { layout, filter } = scan;
  const claimed = scan.claimedPaths();
  const walk = (dir: string) => {
    const kubernetesPackage = detectKubernetesPackage(layout, dir);
    if (kubernetesPackage) result.next.push(kubernetesPackage);
    for (const name of layout.names(dir)) {
      const entry = childPath(dir, name);
      const { kind, path } = layout.resolve(entry);
      if (claimed.has(entry) || filter.isHousekeeping("manifests", top === "." ? entry : entry.slice(top.length)))
        continue;
      if (kind !== "folder") {
        if (/\.md$/i.test(name) || isTerraformCode(name) || !filter.includesMatched(entry, false)) continue;
        resolveAndAddLinks(scan, result, entry);
        if (kind !== "file" || !filter.includesNamed(path, false)) continue;
        result.files.push(path);
        addToolFile(result, path, top);
      } else if (!layout.holds(path, isTerraformSource) && !filter.isAsset(`${entry}/`)) {
        resolveAndAddLinks(scan, result, entry);
        // A symlink can form a cycle, so it becomes a task, which never runs twice.
        if (path === entry) walk(entry);
        else result.next.push({ type: "command-folder", dir: path });
      }
    }
  };
  walk(top);
}

function isTerraformCode(name: string): boolean {
  return isTerraformSource(name) || name === ".terraform.lock.hcl";
}
