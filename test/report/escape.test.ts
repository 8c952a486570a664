import fc from "fast-check";
import { expect, test } from "vitest";
import { clusterResult } from "../../src/model/result.ts";
import { valueOf } from "../../src/model/value.ts";
import { logText } from "../../src/report/apply-log.ts";
import { describeBlocker } from "../../src/report/blocker.ts";
import { clusterIssueText } from "../../src/report/cluster-issue.ts";
import { statusTable } from "../../src/report/dashboard.ts";
import { jsonText } from "../../src/report/json.ts";
import { codeSpan, escapeMessage, escapeText } from "../../src/report/markdown.ts";
import { outcomeComment, progressComment } from "../../src/report/outcome.ts";
import { planComment } from "../../src/report/plan-comment.ts";
import { refusalReply } from "../../src/report/reply.ts";
import { statusText } from "../../src/report/status.ts";
import { findingsText, planText, progressLine, resultText } from "../../src/report/terminal.ts";
import * as make from "./plans.ts";

const FRAGMENTS = [
  ..."` `` ``` ~~~ ~~ * ** _ | \\ \\| # > - + 1. 1) = : ! [ ] ( ) $ & a é 🚀 . ,".split(" "),
  ..."<b> </details> <!-- <img> &amp; [x](y) ![x](y) [^1] [!NOTE] :smile: www.example.com http://example.com".split(
    " ",
  ),
  ..."a@example.com @alice #12 GH-12 acme/repo#12 deadbeef1 /approve ::error:: ##[error]".split(" "),
  ...["`a b`", " ", "    ", "\t", "\n", "\n\n", "\r", "\n/approve\n", "\n::error::x", "\n```\n", "\n---\n"],
  ...["\x1b[31m", "\x1b]0;x\x07", "\x9b", "\0", "\u202e", "\u200b", "\u2028", "\u00a0", "\x85"],
];
const hostile = fc.array(fc.constantFrom(...FRAGMENTS), { minLength: 1, maxLength: 6 }).map((parts) => parts.join(""));
const RUNS = { numRuns: Number(process.env.SLIPWAY_PROPERTY_RUNS ?? 40) };

/** Every report, with `word` wherever a user's or an engine's text goes. */
function reports(word) {
  const blockers = make.everyBlocker(() => word);
  const [finding] = blockers[0].findings;
  const diagnostics = [{ summary: word, detail: word, address: word, at: finding.at, fix: word }];
  const changes = [
    make.change("replace", word, { [word]: "old" }, { [word]: word }, { forcing: [[word]], movedFrom: word }),
    ...Array.from({ length: 9 }, () => make.change("delete", word)),
  ];
  const more = { name: word, hooks: [word], notes: [word], pins: { [word]: word }, drift: changes.slice(0, 2) };
  const stages = [
    make.stage(changes, { ...more, blank: true, outputs: [make.attribute(word, valueOf(`a\n${word}`))] }),
    { name: `${word}2`, kind: "deferred", waitsFor: [word], preview: changes.slice(0, 1), pins: {} },
  ];
  const records = [
    make.record(word, stages, { warnings: [finding] }),
    make.record(word, [{ name: word, kind: "failed", diagnostics }]),
    make.record(word, [make.stage([])], { files: [word] }),
    make.record("(policy)", [], { files: [word], governs: [word] }),
  ];
  const clusterGates = records.map((one) =>
    make.waiting(one, { from: [[word]], approvedBy: [word], protected: [word] }),
  );
  const stage = make.stageResult({
    name: word,
    changes: changes.slice(0, 2),
    diagnostics,
    attempts: [{ step: "apply", timeoutMs: 1, outcome: "transient", cause: word }],
    unconverged: [{ address: word, action: "update", volatile: [word] }],
  });
  const assets = { folder: word, files: [word], leftOut: [word], refused: [finding], branch: word, commit: `z${word}` };
  const results = [
    clusterResult(word, "failed", { stages: [stage], blockers, findings: [finding], assets }),
    clusterResult(word, "postponed", { postponed: { why: "locked", holder: { kind: "person", name: word } } }),
  ];
  const progress = [
    { cluster: word, stage: word, kind: "waiting", reason: word },
    { cluster: word, kind: "output", line: word },
  ];
  const at = "2030-01-01T00:00:00.000Z";
  const last = { at, result: "applied", threads: [], by: word };
  const status = {
    name: word,
    state: "parked",
    why: "failed",
    error: word,
    threads: [],
    kubernetes: word,
    last,
    lock: { holder: { kind: "person", name: word }, since: at },
    // With no digits, Slipway's own link to the thread is not taken for a reference in the text.
    holds: [{ by: word, reason: word, thread: NaN }],
    waits: [{ kind: "freeze", by: word, reason: word, thread: NaN }],
  };
  return {
    markdown: [
      planComment({ gate: make.gate(clusterGates, blockers), prefix: "/", stage: "open" }),
      planComment({ gate: make.gate(clusterGates.slice(0, 1)), prefix: "/", stage: "open" }),
      outcomeComment({ results, prefix: "/" }),
      progressComment({ progress }),
      refusalReply([{ command: word, by: word, refusals: make.everyRefusal(() => word) }], "/"),
      clusterIssueText({ cluster: word, prefix: "/" }).body,
      describeBlocker(blockers[0], "/"),
      statusTable([status], "/"),
    ],
    terminal: [
      planText(records, { colour: false }),
      resultText(results, { colour: false }),
      findingsText([finding, { what: word, fix: word }]),
      ...progress.map(progressLine),
      jsonText(results),
      statusText([status]),
      logText([{ ...last, cluster: word, changes: [{ stage: word, address: word, action: "update", done: true }] }]),
    ],
  };
}

/** The markup alone: every node that is not text, with its HTML and its number of cells. */
function skeleton(markdown) {
  return make
    .nodesOf(markdown)
    .filter(({ type }) => type !== "text" && type !== "inlineCode")
    .map(({ type, value }) =>
      type === "html" ? value.replace(/<b>(<code>[^<>\n]*<\/code>|[^<>\n@#]*)<\/b>/, "NAME") : type,
    );
}

function expectInert(output) {
  expect(output).not.toMatch(/^\s*::|##\[/m);
  expect(output.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cf}\p{Zl}]/u);
}

test("no text changes a comment's markup, or makes a mention, a reference or a command", () => {
  const expected = reports("word").markdown.map(skeleton);
  const property = fc.property(hostile, (word) => {
    // Blank text renders as nothing, so the markup may differ.
    fc.pre(escapeText(word) !== "");
    for (const [index, markdown] of reports(word).markdown.entries()) {
      expect(skeleton(markdown)).toEqual(expected[index]);
      const texts = make.nodesOf(markdown).filter(({ type }) => type === "text");
      expect(texts.map(({ value }) => value).join("\n")).not.toMatch(/@|#\d|GH-\d|deadbeef|:smile:|\$/);
      expect(markdown).not.toMatch(/^\//m);
      expectInert(markdown);
    }
  });
  fc.assert(property, RUNS);
}, 300_000);

test("no text becomes a workflow command or a terminal escape", () => {
  fc.assert(
    fc.property(hostile, (word) => reports(word).terminal.forEach(expectInert)),
    RUNS,
  );
}, 300_000);

test("prose and code keep every printable character, at the start of a line too", () => {
  const printable = fc
    .oneof(hostile, fc.string())
    .filter((word) => /^[ -~]*[!-~][ -~]*$/.test(word) && !/::|##\[/.test(word));
  const property = fc.property(printable, (word) => {
    for (const markdown of [escapeText(word), codeSpan(word)]) {
      const [, paragraph, ...leaves] = make.nodesOf(markdown);
      expect(paragraph.type).toBe("paragraph");
      expect(leaves.filter(({ type }) => type !== "text" && type !== "inlineCode")).toEqual([]);
      expect(
        leaves
          .map(({ value }) => value)
          .join("")
          .replace(/ +/g, " "),
      ).toBe(word.trim().replace(/ +/g, " "));
    }
  });
  fc.assert(property, { numRuns: RUNS.numRuns * 25 });
}, 300_000);

test("a finding's own backticks become code, and what is inside stays text", () => {
  expect(escapeMessage("Raise `retry.timeout`, or ask `@alice <b>` about #12.")).toBe(
    "Raise `retry.timeout`, or ask `@alice <b>` about `#12`.",
  );
});

test("JSON for a log parses to the same data", () => {
  fc.assert(fc.property(hostile, (word) => JSON.parse(jsonText({ word })).word === word));
});
