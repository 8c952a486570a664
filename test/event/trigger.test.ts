import { expect, test } from "vitest";
import { parseTrigger } from "../../src/event/trigger.ts";

const pull = (from, login = "alice") => ({
  pull_request: {
    number: 7,
    user: { login },
    head: { repo: from && { full_name: from } },
    base: { repo: { full_name: "acme/infra" } },
  },
});
const BOT = { login: "dependabot[bot]" };
const edited = (changes) => ({ ...pull("acme/infra"), action: "edited", changes });
const comment = (action, updated_at = "2026-01-01T00:00:00Z") => ({
  action,
  issue: { number: 7, pull_request: {} },
  comment: { id: 1, user: { login: "Bob" }, body: "/hold", created_at: "2026-01-01T00:00:00Z", updated_at },
});
const queue = (head_ref, base_ref = "refs/heads/main") => ({ merge_group: { head_sha: "abc", head_ref, base_ref } });
const push = (ref, before = "abc") => ({ ref, before, after: "def", sender: { login: "Bob" } });

test.each([
  ["a branch", "pull_request", pull("acme/infra"), { kind: "pull", number: 7, readOnly: false }],
  ["a fork", "pull_request", pull("olga/infra"), { readOnly: true }],
  ["a deleted fork", "pull_request", pull(null), { readOnly: true }],
  ["a fork, as target", "pull_request_target", pull("olga/infra"), { kind: "pull", readOnly: false }],
  ["a fork's review", "pull_request_review", pull("olga/infra"), { kind: "review", readOnly: true }],
  ["Dependabot", "pull_request", { ...pull("acme/infra"), sender: BOT }, { readOnly: true, dependabot: true }],
  ["a person's push to Dependabot's", "pull_request", pull("acme/infra", BOT.login), { dependabot: false }],
  ["the same, as target", "pull_request_target", pull("acme/infra", BOT.login), { readOnly: true, dependabot: true }],
  ["Dependabot's merge", "push", { ...push("refs/heads/main"), sender: BOT }, { kind: "nothing" }],
  ["a new base", "pull_request", edited({ base: { ref: { from: "lower" } } }), { kind: "pull" }],
  ["a new title", "pull_request", edited({ title: { from: "Old" } }), { kind: "nothing" }],
  ["an edited review", "pull_request_review", edited({}), { kind: "review" }],
  ["a close", "pull_request", { ...pull("acme/infra"), action: "closed" }, { kind: "closed", number: 7 }],
  ["a comment", "issue_comment", comment("created"), { onPull: true, edited: false, comment: { author: "bob" } }],
  ["an edit within the second", "issue_comment", comment("edited"), { edited: true }],
  ["an edited comment's deletion", "issue_comment", comment("deleted", "2026-01-02T00:00:00Z"), { edited: true }],
  ["the queue", "merge_group", queue("refs/heads/gh-readonly-queue/main/pr-7-0a"), { number: 7, commit: "abc" }],
  ["another branch's queue", "merge_group", queue("x", "refs/heads/next"), { kind: "nothing" }],
  ["a push", "push", push("refs/heads/main"), { push: { before: "abc", by: "bob", forced: false } }],
  ["the first push", "push", push("refs/heads/main", "0".repeat(40)), { push: { before: undefined } }],
  ["a tag named like the branch", "push", push("refs/tags/main"), { kind: "nothing" }],
  ["a schedule", "schedule", {}, { kind: "sweep" }],
  ["a manual run", "workflow_dispatch", { sender: { login: "Bob" } }, { kind: "sweep", by: "bob" }],
])("%s", (_, name, payload, trigger) => {
  expect(parseTrigger(name, payload, "main")).toMatchObject(trigger);
});

test.each([
  ["release", {}, "does not run on release events"],
  ["pull_request", {}, "is missing pull_request"],
  ["merge_group", queue("refs/heads/other"), "names no pull request"],
])("refuses %s with %j", (name, payload, message) => {
  expect(() => parseTrigger(name, payload, "main")).toThrow(message);
});
