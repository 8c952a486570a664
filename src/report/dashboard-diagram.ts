import { escapeLabel, MAX_EDGES } from "./apply-order.ts";
import { groupBy } from "./group-by.ts";
import { codeBlock, joinBlocks } from "./markdown.ts";
import { formatCount } from "./phrases.ts";

export interface DrawnCluster {
  name: string;
  /** Slipway's own words, which need no escaping. */
  state: string;
  after: string[];
}

/** Which cluster follows which, with the state of each. Empty when none follows another, or too many do to be read. */
export function rolloutBlock(clusters: DrawnCluster[]): string {
  const followersOf = (name: string) => clusters.filter(({ after }) => after.includes(name)).map((one) => one.name);
  const alike = ({ name, state, after }: DrawnCluster) => JSON.stringify([state, after.toSorted(), followersOf(name)]);
  const lines = drawBoxes(clusters, ({ name }) => name) ?? drawBoxes(clusters, alike);
  return lines ? joinBlocks("**Order of clusters**", codeBlock(["flowchart LR", ...lines], "mermaid")) : "";
}

/** Clusters with the same key share a box. */
function drawBoxes(clusters: DrawnCluster[], keyOf: (cluster: DrawnCluster) => string): string[] | undefined {
  const boxes = [...groupBy(clusters, keyOf).values()].map((own, index) => ({ id: `c${index + 1}`, own }));
  const ids = new Map(boxes.flatMap(({ id, own }) => own.map(({ name }) => [name, id] as const)));
  const edges = boxes.flatMap(({ id, own }) => {
    const before = new Set(own.flatMap(({ after }) => after.flatMap((name) => ids.get(name) ?? [])));
    return [...before].map((from) => [from, id]);
  });
  if (edges.length === 0 || edges.length > MAX_EDGES) return undefined;
  const linked = boxes.filter(({ id }) => edges.flat().includes(id));
  const nodes = linked.flatMap(({ id, own: [first, ...others] }) => {
    const more = others.length > 0 ? ` and ${formatCount(others.length)} more` : "";
    return first ? `  ${id}["${escapeLabel(first.name)}${more}<br>${first.state}"]` : [];
  });
  return [...nodes, ...edges.map((ends) => `  ${ends.join(" --> ")}`)];
}
