import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { commitFiles, GIT_ENV, localRepo } from "../git.ts";
import { startGitHub } from "./index.ts";
import { loadOperations } from "./openapi.ts";

/** A local repository, and real git aimed at the stand-in. */
async function client(github, token = github.token) {
  const dir = await localRepo();
  const url = github.cloneUrl.replace("//", `//x-access-token:${token}@`);
  const run = (...args) =>
    promisify(execFile)("git", args, { cwd: dir, env: { ...GIT_ENV, GIT_TERMINAL_PROMPT: "0" } });
  return { dir, run, fetch: (ref) => run("fetch", url, ref), push: (refspec) => run("push", url, refspec) };
}

test("git fetches a fork's head, and any commit by its ID", async () => {
  const github = await startGitHub();
  const first = github.openPull({ a: "1" }, { by: "mallory", fork: true }).payload.pull_request.head.sha;
  github.pushToPull(1, { a: "2" });
  const { fetch, run } = await client(github, github.readOnlyToken);
  for (const [ref, content] of [
    [first, "1"],
    ["refs/pull/1/head", "2"],
  ]) {
    await fetch(ref);
    expect((await run("show", "FETCH_HEAD:a")).stdout).toBe(content);
  }
});

test("a push is recorded, and moves its pull request", async () => {
  const github = await startGitHub();
  github.openPull({ a: "1" }, { branch: "topic" });
  const { dir, fetch, push, run } = await client(github);
  await fetch("topic");
  await run("checkout", "FETCH_HEAD");
  const after = await commitFiles(dir, { a: "2" });
  await push("HEAD:refs/heads/topic");
  expect(github.tip("refs/pull/1/head")).toBe(after);
  expect(github.state.activity.at(-1)).toMatchObject({ after, by: "github-actions[bot]", type: "push" });
});

test("git is refused a wrong token, a read-only push, and GitHub's own refs", async () => {
  const github = await startGitHub();
  await expect((await client(github, "wrong")).fetch("main")).rejects.toThrow("Authentication failed");
  await expect((await client(github, github.readOnlyToken)).push("main:new")).rejects.toThrow(
    "denied to github-actions[bot]",
  );
  await expect((await client(github)).push("main:refs/pull/1/head")).rejects.toThrow("deny updating a hidden ref");
});

test.each([
  ["protection", /GH006[^]*\(protected branch hook declined\)/],
  ["ruleset", /GH013[^]*\(push declined due to repository rule violations\)/],
])("a branch under %s refuses a push in GitHub's words", async (by, words) => {
  const github = await startGitHub();
  const { push } = await client(github);
  github.protect("release", by);
  await expect(push("main:refs/heads/release")).rejects.toThrow(words);
  await push("main:refs/heads/release-notes");
  expect(github.tip("release")).toBeUndefined();
  github.unprotect("release");
  await push("main:refs/heads/release");
  expect(github.tip("release")).toBe(github.tip("release-notes"));
});

test.each([
  ["merge", ["Merge pull request #1 from acme/change-1"]],
  ["squash", ["One (#1)"]],
  ["rebase", ["Two", "One"]],
])("a %s keeps both sides' changes", async (method, subjects) => {
  const github = await startGitHub({ files: { a: "0", b: "0", gone: "0" } });
  github.openPull({ a: "1", gone: null }, { title: "One" });
  github.pushToPull(1, { a: "2", "é dir/c": "1" }, { message: "Two" });
  const before = github.push({ b: "1" }).sha;
  const { name, payload } = github.merge(1, { method });
  expect([name, payload.before, payload.after]).toEqual(["push", before, github.tip()]);
  expect(github.files()).toEqual({ a: "2", b: "1", "é dir/c": "1" });
  expect(github.log(`${before}..main`).map(({ subject }) => subject)).toEqual(subjects);
});

test("a conflict cannot be merged", async () => {
  const github = await startGitHub();
  github.openPull({ a: "1" });
  github.push({ a: "2" });
  for (const method of ["merge", "squash", "rebase"]) expect(() => github.merge(1, { method })).toThrow("conflicts");
});

test("a queue lands its batch in one push", async () => {
  const github = await startGitHub({ files: {} });
  github.openPull({ a: "1" });
  github.openPull({ b: "1" });
  const group = github.enqueue([1, 2], { method: "squash" });
  expect(github.paths()).toEqual([]);
  expect(group.land().payload).toMatchObject({ after: group.payload.merge_group.head_sha, commits: { length: 2 } });
  expect(github.paths()).toEqual(["a", "b"]);
});

test.each(["merge", "rebase"])("a branch is updated by %s", async (method) => {
  const github = await startGitHub({ files: {} });
  github.openPull({ a: "1" });
  github.push({ b: "1" });
  expect(github.paths(github.updatePull(1, { method }).payload.after)).toEqual(["a", "b"]);
});

test.each([
  { path: "/statuses/main", body: { state: "green" }, says: "/state must be equal to one of the allowed values" },
  { path: "/issues/1/comments?page=last", says: "/page must be integer" },
  { path: "/issues/1/comments?size=1", says: "must NOT have additional properties" },
  { path: "/pulls/1", version: "2026-03-10", says: "must be 2022-11-28" },
  { path: "/stargazers", says: "no such route" },
])(
  "a request that breaks the description is a violation: $says",
  async ({ path, body, version = "2022-11-28", says }) => {
    const github = await startGitHub();
    await fetch(`${github.apiUrl}/repos/acme/infra${path}`, {
      method: body ? "POST" : "GET",
      body: JSON.stringify(body),
      headers: { authorization: `token ${github.token}`, "x-github-api-version": version },
    });
    expect(() => github.stop()).toThrow(says);
  },
);

test("so is a reply that breaks it", () => {
  const [operation] = loadOperations(["repos/get-collaborator-permission-level"]);
  const reply = { permission: "write", role_name: "write", user: null };
  expect(operation.checkReply(200, reply)).toBeUndefined();
  expect(operation.checkReply(200, { ...reply, user: {} })).toContain("/user must have required property");
  expect(operation.checkReply(200, { ...reply, permission: null })).toContain("/permission must be string");
  expect(operation.checkReply(201, reply)).toContain("not described");
});
