import { decodeText } from "../lib/text.ts";
import { isMapping, type YamlValue } from "../spec/document.ts";
import { readYaml } from "../spec/yaml.ts";
import { widenGlob, type PathReference } from "./reference.ts";

export const KUSTOMIZATION_FILES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
export const CHART_FILES = ["Chart.yaml", "requirements.yaml"];

const FOLDER_KEYS = ["resources", "bases", "components", "generators", "transformers", "validators", "crds"];

function listStrings(data: YamlValue | undefined): string[] {
  return typeof data === "string" ? [data] : Object.values(data ?? {}).flatMap(listStrings);
}

/** Kustomize has many keys that name files, and gains more, so every value is tried. */
export function parseKustomization(file: string, bytes: Uint8Array): PathReference[] {
  const { document } = readYaml(file, bytes);
  if (!document || !isMapping(document.data)) return [];
  const home = document.texts("helmGlobals.chartHome")[0]?.value ?? "charts";
  const charts = document.texts("helmCharts.*.name").map(({ value }) => `${home}/${value}`);
  const values = Object.entries(document.data).flatMap(([key, value]) =>
    // A generator's file may be written `KEY=PATH`.
    listStrings(value).map((text) => ({ path: text.replace(/^[\w.-]+=/, ""), mayBeFolder: FOLDER_KEYS.includes(key) })),
  );
  return [...values, ...charts.map((path) => ({ path, mayBeFolder: true }))]
    .filter(({ path }) => !/^\/|[\n*]|:\/\//.test(path))
    .map((found) => ({ ...found, isRead: true }));
}

export function parseChart(file: string, bytes: Uint8Array): PathReference[] {
  return (readYaml(file, bytes).document?.texts("dependencies.*.repository") ?? [])
    .filter(({ value }) => /^file:\/\/[^/]/.test(value))
    .map(({ value }) => ({ path: value.slice("file://".length), isRead: true, mayBeFolder: true }));
}

/** `.Files` reaches only into the chart, so this matters for what a folder leaves out, such as Markdown. */
export function parseChartTemplate(_file: string, bytes: Uint8Array): PathReference[] {
  const calls = decodeText(bytes).matchAll(/\.Files\.(?:Get|GetBytes|Glob|Lines)\s+(?:\(\s*printf\s+)?"([^"\n]+)"/g);
  return [...calls].map(([, path = ""]) => ({
    path: widenGlob(path.replace(/%[svd]/g, "*")),
    isRead: true,
    mayBeFolder: false,
  }));
}
