import { expect, test } from "vitest";
import { parseTrigger } from "../../src/event/trigger.ts";

const [app, other] = ["acme-slipway[bot]", "mergify[bot]"].map((login) => ({ login, type: "Bot" }));
const alice = { login: "alice", type: "User" };

function push(sender, committers, forced = false) {
  const commits = committers.map((name) => ({ committer: { name } }));
  return ["push", { ref: "refs/heads/main", before: "a", after: "b", forced, sender, commits }];
}

function pull(sender, action, ref = "slipway/pending-assets/main", name = "pull_request") {
  const repo = { full_name: "acme/infra" };
  const pull_request = { number: 1, user: app, head: { ref, repo }, base: { ref: "main", repo } };
  return [name, { action, sender, pull_request }];
}

test.each([
  ["its push of assets", push(app, ["Slipway", "Slipway"]), "nothing"],
  ["its assets pull request", pull(app, "opened"), "nothing"],
  ["its push to that", pull(app, "synchronize", undefined, "pull_request_target"), "nothing"],
  ["a merge by the same App", push(app, ["Slipway", "GitHub"]), "push"],
  ["a push that lists no commits", push(app, []), "push"],
  ["a force-push", push(app, ["Slipway"], true), "push"],
  ["a person who pushes its commit", push(alice, ["Slipway"]), "push"],
  ["another pull request of the same App", pull(app, "opened", "renovate/aws"), "pull"],
  ["another bot's push to the assets pull request", pull(other, "synchronize"), "pull"],
])("under an App, %s", (_, [name, payload], kind) => {
  expect(parseTrigger(name, payload, "main").kind).toBe(kind);
});
