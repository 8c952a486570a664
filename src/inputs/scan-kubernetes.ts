import { memoizeByBlob } from "../spec/parse-cache.ts";
import { childPath } from "../spec/paths.ts";
import { followReferences, resolveAndAddLinks } from "./follow-reference.ts";
import {
  CHART_FILES,
  KUSTOMIZATION_FILES,
  parseChart,
  parseChartTemplate,
  parseKustomization,
} from "./kubernetes-references.ts";
import { parseExistingFiles } from "./scan-files.ts";
import type { ScanContext, ScanResult } from "./scan-task.ts";

const readKustomization = memoizeByBlob(parseKustomization);
const readChart = memoizeByBlob(parseChart);
const readChartTemplate = memoizeByBlob(parseChartTemplate);

export async function scanKustomization(scan: ScanContext, result: ScanResult, dir: string): Promise<void> {
  result.next.push({ type: "folder", dir, kind: "kustomization" });
  const ownFiles = KUSTOMIZATION_FILES.map((path) => ({ path, isRead: true, mayBeFolder: false }));
  const paths = KUSTOMIZATION_FILES.map((name) => childPath(dir, name));
  const references = await parseExistingFiles(scan.layout, paths, readKustomization);
  followReferences(scan, result, [ownFiles, ...references].flat(), { reader: "kubernetes", dir, cwd: dir });
}

export async function scanChart(scan: ScanContext, result: ScanResult, dir: string): Promise<void> {
  const { layout } = scan;
  result.next.push({ type: "folder", dir, kind: "chart" });
  for (const name of layout.names(childPath(dir, "charts"))) {
    const { kind, path } = resolveAndAddLinks(scan, result, `${dir}/charts/${name}`);
    if (kind === "folder") result.next.push({ type: "chart", dir: path });
  }
  const chartFiles = CHART_FILES.map((name) => childPath(dir, name));
  const references = await Promise.all([
    parseExistingFiles(layout, chartFiles, readChart),
    parseExistingFiles(layout, layout.below(childPath(dir, "templates")), readChartTemplate),
  ]);
  followReferences(scan, result, references.flat(2), { reader: "kubernetes", dir, cwd: dir });
}
