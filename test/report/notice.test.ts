import { expect, test } from "vitest";
import { clusterResult } from "../../src/model/result.ts";
import { findNotableStates } from "../../src/flows/notify/notable-states.ts";
import { slackText } from "../../src/report/notice.ts";
import { newClusterRecord } from "../../src/state/cluster.ts";

const LINK = "https://github.com/acme/infra/pull/7";
const textOf = (detail) => slackText({ event: "failed", cluster: "my_prod_", headline: "it failed", detail }, LINK);

// Slack's "Formatting message text": &, < and > are its only escapes, and no markup is read inside code.
test("what a user or an engine wrote mentions nobody, disguises no link, and cannot leave its code block", () => {
  const text = textOf("<!channel> <@U1> @here & <https://a.test|b>\n```\n*bold* _@all_ \x1b[31mme@acme.test\u202e");
  expect(text.split("\n")).toEqual([
    "`my_prod_`: it failed.",
    "```",
    "&lt;!channel&gt; &lt;@\u200bU1&gt; @\u200bhere &amp; &lt;https://a.test|b&gt;",
    "'''",
    "*bold* _@\u200ball_ me@acme.test\\u{202e}",
    "```",
    LINK,
  ]);
});

test("a long error is cut before it is escaped, and an empty one has no block", () => {
  expect(textOf("<".repeat(5000))).toContain(`\n${"&lt;".repeat(1199)}…\n\`\`\`\n`);
  expect(textOf("line\n".repeat(50)).match(/line/g)).toHaveLength(12);
  expect(textOf("")).toBe(`\`my_prod_\`: it failed.\n${LINK}`);
});

test("a killed apply is one state, for its post step and for each later run", () => {
  const record = { ...newClusterRecord("prod"), needsUnlock: { why: "killed" }, seq: 3 };
  const told = findNotableStates(clusterResult("prod", "postponed", { postponed: { why: "cancelled" } }), record, []);
  expect(told).toMatchObject([{ event: "failed" }]);
  const blocked = clusterResult("prod", "blocked", { blockers: [{ kind: "needs-unlock", cluster: "prod" }] });
  expect(findNotableStates(blocked, { ...record, parked: { why: "blocked", inputs: "x" } }, told)).toEqual(told);
  expect(findNotableStates(blocked, { ...record, seq: 5 }, told)).not.toEqual(told);
});
