import { traitsOf } from "../model/engine-traits.ts";
import type { Cluster, OutputRef } from "../model/cluster.ts";
import type { Finding } from "../model/problem.ts";
import type { KeyPath, YamlDocument } from "./document.ts";
import { didYouMean, quote } from "./suggest.ts";

/** `STAGE.OUTPUT` or `CLUSTER/STAGE.OUTPUT`. A cluster's name may have dots. */
export function parseOutputRef(text: string): OutputRef {
  const slash = text.indexOf("/");
  const [stage = "", output = ""] = text.slice(slash + 1).split(".");
  return { ...(slash >= 0 && { cluster: text.slice(0, slash) }), stage, output };
}

/** Each place where a spec names a cluster that it comes after: `after`, `needs` and `varsFrom`. */
export function listNamedClusters(document: YamlDocument): { path: KeyPath; value: string }[] {
  const byVariables = listForeignRefs(document).map(({ path, cluster }) => ({ path, value: cluster }));
  return [...document.texts("after.*"), ...document.texts("needs.*"), ...byVariables];
}

function listForeignRefs(document: YamlDocument) {
  return document.texts("stages.*.terraform.varsFrom.*").flatMap(({ path, value }) => {
    const { cluster, stage, output } = parseOutputRef(value);
    return cluster && stage && output ? [{ path, cluster, stage }] : [];
  });
}

/** A `varsFrom` must name a stage that the other spec has, and that has outputs. Only a plan tells which those are. */
export function checkForeignStages(specs: { document: YamlDocument; cluster?: Cluster }[]): Finding[] {
  const byName = new Map(specs.flatMap(({ cluster }) => (cluster ? [[cluster.name, cluster] as const] : [])));
  return specs.flatMap(({ document }) =>
    listForeignRefs(document).flatMap(({ path, cluster, stage }) => {
      const other = byName.get(cluster);
      const usable = other?.stages.filter((one) => traitsOf(one).hasOutputs).map(({ name }) => name) ?? [];
      if (!other || usable.includes(stage)) return [];
      const what = other.stages.some(({ name }) => name === stage)
        ? `The stage ${quote(stage)} of ${other.file} has no outputs.`
        : `${other.file} has no stage named ${quote(stage)}.`;
      return document.finding(
        path,
        what,
        didYouMean(stage, usable) ?? "Name one of its terraform or terragrunt stages.",
      );
    }),
  );
}
