import { expect, test } from "vitest";
import { dashboardText } from "../../src/report/dashboard.ts";
import { byteLength, COMMENT_LIMIT } from "../../src/report/size-limit.ts";
import { tableRows } from "../support/dashboard.ts";

const cluster = (name: string, more = {}) => ({ name, state: "applied" as const, threads: [], ...more });
const many = (count: number, more) => Array.from({ length: count }, (_, i) => cluster(`edge-${i}`, more(i)));
const diagramOf = (clusters) => /```mermaid\n([^`]*)\n```/.exec(dashboardText(clusters, "/"))?.[1].split("\n  ");

test("the diagram has only the clusters that follow another, or are followed", () => {
  expect(diagramOf([cluster("dev"), cluster("prod", { after: ["gone"] })])).toBeUndefined();
  expect(diagramOf([cluster("dev"), cluster('a"]'), cluster("end", { after: ['a"]'] })])).toEqual([
    "flowchart LR",
    'c2["a#34;#93;<br>🟢 Applied"]',
    'c3["end<br>🟢 Applied"]',
    "c2 --> c3",
  ]);
});

test("in a large fleet, clusters that are alike share a box, and a long chain is not drawn", () => {
  const fleet = many(100, (i) => ({ after: ["staging"], state: i < 40 ? "applied" : "due" }));
  expect(diagramOf([cluster("staging"), ...fleet]).slice(2)).toEqual([
    'c2["edge-0 and 39 more<br>🟢 Applied"]',
    'c3["edge-40 and 59 more<br>🔵 Due"]',
    "c1 --> c2",
    "c1 --> c3",
  ]);
  expect(diagramOf(many(40, (i) => ({ after: [`edge-${i - 1}`] })))).toBeUndefined();
});

test("2,000 clusters fit in an issue, and the one that failed comes first", () => {
  const failed = cluster("zz", { state: "parked", why: "failed", after: ["edge-0"] });
  const text = dashboardText([...many(2000, () => ({ applied: { commit: "a".repeat(40), at: "" } })), failed], "/");
  expect(byteLength(text)).toBeLessThan(COMMENT_LIMIT - 200);
  expect(Object.keys(tableRows(text))[0]).toBe("zz");
  expect(text).toContain("There is no room for the other rows.");
});
