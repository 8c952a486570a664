import { expect, test } from "vitest";
import { toUserError } from "../../src/github/errors.ts";

test.each([
  {
    status: 403,
    message: "Resource not accessible by integration",
    headers: { "x-accepted-github-permissions": "issues=write; pull_requests=write" },
    fix: 'Grant the token "issues: write" or "pull-requests: write"',
  },
  {
    status: 403,
    message: "Resource not accessible by personal access token",
    headers: { "x-accepted-github-permissions": "pull_requests=read,contents=read; issues=read" },
    fix: '"pull-requests: read" and "contents: read" or "issues: read"',
  },
  {
    status: 403,
    message: "GitHub Actions is not permitted to create or approve pull requests",
    fix: "Actions settings",
  },
  { status: 410, message: "Issues are disabled for this repo", fix: "Turn on issues" },
])("$message comes with its fix", ({ fix, ...failure }) => {
  expect(toUserError("write", { headers: {}, ...failure }).message).toContain(fix);
});

test("a commit that can take no more statuses is named with its fix", () => {
  const message = "Validation Failed: This SHA and context has reached the maximum number of statuses.";
  const { findings } = toUserError("set slipway/gate", { status: 422, message, headers: {} });
  expect(findings[0].fix).toContain("Push a new commit");
});
