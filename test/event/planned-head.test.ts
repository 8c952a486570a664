import { expect, test } from "vitest";
import { findPlannedHead } from "../../src/event/planned-head.ts";

const pull = { state: "open", head: { sha: "abc" }, base: { ref: "main" } };
const event = (action, own = {}, more = {}) => ({ action, pull_request: { ...pull, ...own }, ...more });

test.each([
  ["a push to a pull request", "pull_request", event("synchronize"), "abc"],
  ["the same with the base's secrets", "pull_request_target", event("synchronize"), "abc"],
  ["a change of its base", "pull_request", event("edited", {}, { changes: { base: {} } }), "abc"],
  ["a change of its title", "pull_request", event("edited", {}, { changes: { title: {} } }), undefined],
  ["its close", "pull_request", event("closed"), undefined],
  [
    "a late event of a closed one",
    "pull_request",
    event("edited", { state: "closed" }, { changes: { base: {} } }),
    undefined,
  ],
  ["one against another branch", "pull_request", event("opened", { base: { ref: "next" } }), undefined],
  ["a review", "pull_request_review", event("submitted"), undefined],
  ["a head that is no commit", "pull_request", event("opened", { head: { sha: 1 } }), undefined],
  ["no payload", "pull_request", null, undefined],
])("the commit that is fetched at once, for %s", (_, name, payload, head) => {
  expect(findPlannedHead(name, payload, "main")).toBe(head);
});
