import { matchesPattern } from "../lib/pattern.ts";
import { parsePreviewName, previewName } from "../model/preview.ts";
import type { Finding } from "../model/problem.ts";
import type { DiscoveredClusters } from "../spec/discover.ts";
import { didYouMean, quote } from "../spec/suggest.ts";
import type { ActionContext } from "./action-context.ts";

/* What the `clusters` input leaves out, so that a run which skipped a cluster does not pass for one that checked it. */

export function warnOfUnmatchedPatterns(
  { only = [] }: ActionContext,
  { clusters, templates, broken }: DiscoveredClusters,
): Finding[] {
  // A spec that cannot be read may have any name.
  if (broken.length > 0) return [];
  const names = clusters.map(({ name }) => name);
  const previewsFor = (pattern: string) =>
    templates.map(({ name }) => previewName(name, parsePreviewName(pattern)?.pull ?? 1));
  return only
    .filter((pattern) => ![...names, ...previewsFor(pattern)].some((name) => matchesPattern(pattern, name)))
    .map((pattern) => ({
      what: `${quote(pattern)} in the input "clusters" matches no cluster, so nothing was planned or applied for it.`,
      fix: templates.some(({ name }) => name === pattern)
        ? `For the previews of that template, write "${pattern}-pr-*".`
        : (didYouMean(pattern.replaceAll("*", ""), names) ?? "Correct it, or remove it."),
    }));
}

export function warnOfUnplanned(names: string[]): Finding {
  return {
    what: `This pull request also changes ${names.join(", ")}, which the workflow's input "clusters" left unplanned.`,
    fix: "An approval covers only the clusters that are shown here.",
  };
}
