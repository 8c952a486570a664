import { describe, expect, test } from "vitest";
import { isIgnorableComment, PLAN_MARKER } from "../../src/event/prefilter.ts";
import { commandsIn, mightContainCommand } from "../../src/event/parse.ts";

const parsed = (body, prefix = "/") => commandsIn(body, prefix).map(({ command }) => command);
const kinds = (body, prefix) => parsed(body, prefix).map(({ kind }) => kind);
const startsRun = (body) =>
  !isIgnorableComment("issue_comment", { action: "created", comment: { body, user: { type: "User" } } }) &&
  mightContainCommand(body);

const OUTLOOK = "From: Bob <notifications@github.com>\nSent: Friday, 9:14\nTo: acme/infra\nSubject: Re: Upgrade\n\n";
const GERMAN = "Von: Bob <notifications@github.com>\nGesendet: Freitag\nAn: acme/infra\nBetreff: Re: Upgrade\n\n";
const WROTE = "On Fri, 25 Dec 2026 at 09:14, Bob ***@***.***> wrote:\n";

describe("where a command counts", () => {
  test.each([
    ["in any letter case", "/APProve"],
    ["among other text, with CRLF", "Read it.\r\n/approve\r\nThanks!"],
    ["with CR alone", "Read it.\r/approve\r"],
    ["with spaces round it", "  /approve \t"],
    ["with a BOM", "\uFEFF/approve"],
    ["with invisible characters", "\u200B/approve\u200B\u00A0"],
    ["after a hard break", "Yes.  \n/approve"],
    ["right below a list", "- checked the zones\n- checked the sizes\n/approve"],
    ["above a mail's signature", "/approve\n-- \nBob"],
    ["above a rule", "/approve\n---\nSent from my phone"],
    ["above a quoted mail", `/approve\n\n${WROTE}\n> /hold`],
    ["below a quoted mail", `${WROTE}\n> /hold\n\n/approve`],
    ["above Outlook's original", `/approve\n________________________________\n${OUTLOOK}/hold`],
    ["after a closed fence", "```\n/hold\n```\n/approve"],
    ["after a closed fold", "<details>\n\n/hold\n\n</details>\n\n/approve"],
    ["below absurdly nested lists", `${"- ".repeat(30_000)}a\n\n/approve`],
    ["below absurdly nested brackets", `${"![*".repeat(9000)}${"*](a)".repeat(7000)}\n\n/approve`],
    ["below a form", "Owner: sre@example.com\nRisk: low\nTicket: 7\nWindow: now\n/approve"],
  ])("%s", (_, body) => {
    expect(kinds(body)).toEqual(["approve"]);
    expect(startsRun(body)).toBe(true);
  });

  test.each([
    ["within a line", "Please /approve"],
    ["in a quote", "> /approve"],
    ["where a quote runs on", "> Bob said:\n/approve"],
    ["in a quote in a list", "- > Bob said:\n/approve"],
    ["in a fence", "```\n/approve\n```"],
    ["in a fence that is never closed", "~~~\n/approve"],
    ["in a fence in a list", "- Type:\n  ```\n  /approve\n  ```"],
    ["in indented code", "    /approve"],
    ["in a code span", "`/approve`"],
    ["in a code span of several lines", "Type `this\n/approve\nthere`"],
    ["as a list's item", "- /approve"],
    ["as a heading", "# /approve"],
    ["in an HTML comment", "<!--\n\n/approve\n\n-->"],
    ["in an HTML comment within a line", "Hello <!--\n/approve\n-->"],
    ["in an HTML quote", "<blockquote>\n\n/approve\n\n</blockquote>"],
    ["in a link's title", '[a](b "\n/approve\n")'],
    ["in Outlook's original", `Why?\n\n${OUTLOOK}/approve`],
    ["in Outlook's original, in German", `Warum?\n\n${GERMAN}/approve`],
    ["in an original with no header", "Why?\n-----Original Message-----\n\n/approve"],
    ["in an original with no quote marks", `Why?\n\n${WROTE}\n/approve`],
    ["as a path", "/approve/all.sh"],
  ])("not %s", (_, body) => {
    expect(kinds(body)).toEqual([]);
    expect(startsRun(body)).toBe(false);
  });
});

test.each([
  ["/approve prod, staging", { kind: "approve", clusters: ["prod", "staging"], allowDestroy: false }],
  ["/approve `prod` —allow-destroy", { clusters: ["prod"], allowDestroy: true }],
  ["/approve\u00A0--PLAN=7C1E9A", { clusters: [], plan: "7c1e9a" }],
  ["/approve Cancel", { kind: "cancel-approval" }],
  ["/remove-approve", { kind: "cancel-approval" }],
  ["/lgtm cancel", { kind: "cancel-lgtm" }],
  ["/remove-lgtm", { kind: "cancel-lgtm" }],
  ["/hold", { kind: "hold", reason: "" }],
  ["/hold cancel the release first", { kind: "hold", reason: "cancel the release first" }],
  ["/hold cancel", { kind: "unhold" }],
  ["/remove-hold", { kind: "unhold" }],
  ["/ok-to-test 4F2B8D1", { kind: "ok-to-test", commit: "4f2b8d1" }],
  ['/plan prod --replace a_b.c_d["x y"] --upgrade', { replace: ['a_b.c_d["x y"]'], upgrade: true }],
  ["/plan --replace 'a.b[“x”]' --replace a.c", { replace: ['a.b["x"]', "a.c"] }],
  ["/retry prod --skip-after --untaint a.b", { kind: "apply", skipAfter: true, untaint: ["a.b"] }],
  ["/unlock prod", { kind: "unlock", cluster: "prod" }],
  ["/aprove", { kind: "mistyped", typed: "/aprove", meant: "/approve" }],
  ["/approved", { kind: "mistyped", meant: "/approve" }],
  ["/lgmt", { kind: "mistyped", meant: "/lgtm" }],
  ["/hold: the freeze", { kind: "mistyped", meant: "/hold" }],
  ["/approve --force", { kind: "bad-usage", problem: "There is no flag --force." }],
  ['/plan prod --target ""', { kind: "bad-usage", problem: "--target needs a value." }],
  ["/approve --plan", { kind: "bad-usage", problem: "--plan needs a value." }],
  ["/approve --plan a --plan b", { kind: "bad-usage", problem: "It takes only one --plan." }],
  ["/approve prod --allow-destroy=false", { kind: "bad-usage", problem: "--allow-destroy takes no value." }],
  ["/ok-to-test 4f2b", { kind: "bad-usage", usage: "/ok-to-test [SHA]" }],
  ["/lgtm not really", { kind: "bad-usage" }],
  ["/unlock", { kind: "bad-usage" }],
])("%s", (body, command) => {
  expect(parsed(body)).toMatchObject([command]);
  expect(startsRun(body)).toBe(true);
});

test.each(["/retest", "/close", "/assign @bob", "/label bug", "/rebase", "/lock", "/constructor"])(
  "%s is another bot's",
  (body) => expect(kinds(body)).toEqual([]),
);

test.each([
  ["/slipway ", "/Slipway \u00A0approve"],
  ["/slipway ", "/slipway\tapprove"],
  ["/slipway:", "/slipway:approve"],
  ["/tf-", "/tf-approve"],
])("the prefix %j", (prefix, body) => {
  expect(kinds(`/hold\n${body}`, prefix)).toEqual(["approve"]);
  expect(startsRun(body)).toBe(true);
});

test.each([
  ["a bot's new comment", "created", `/approve\n${PLAN_MARKER}`, undefined, true],
  ["an edit to another bot's comment", "edited", "Coverage: 80%", "Coverage: 79%", true],
  ["an edit that takes the plan comment's marker out", "edited", "No changes", PLAN_MARKER, false],
  ["the plan comment's deletion", "deleted", PLAN_MARKER, undefined, false],
])("%s", (_, action, body, from, ignorable) => {
  const event = { action, comment: { body, user: { type: "Bot" } }, changes: { body: { from } } };
  expect(isIgnorableComment("issue_comment", event)).toBe(ignorable);
});
