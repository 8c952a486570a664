import { expect, test } from "vitest";
import { commitAssets } from "../../../src/assets/commit.ts";
import { branchLedger } from "../../../src/ledger/branch.ts";
import { Outage } from "../../../src/model/outage.ts";
import { openRemoteRepo } from "../../../src/system/git/remote.ts";
import { collected, open } from "../../assets/fixtures.ts";
import { hastyClock } from "../../support/git-remote.ts";
import { GIT_ENV } from "../../support/git.ts";
import { startGitHub } from "../../support/github/index.ts";
import { SCANNED_SECRET } from "../../support/github/push-rules.ts";
import { tempDir } from "../../support/temp.ts";

const HEAD = "slipway/pending-assets/main";

async function setUp() {
  const github = await startGitHub();
  const clock = { ...hastyClock, sleep: async () => {} };
  const remote = { url: github.dir, dir: await tempDir(), env: GIT_ENV, clock };
  const context = { repo: openRemoteRepo(remote), forge: { ensurePull: async () => 1 }, clock, defaultBranch: "main" };
  const keep = async (url) => {
    const request = await collected({ outputs: { infra: { url: open(url) } } });
    return (await commitAssets({ ...request, ...context, commit: github.tip() })).result;
  };
  return { github, keep, checkLedger: () => branchLedger(remote).checkWritable("Start") };
}

test.each([
  ["signatures", /requires signed commits.*Exempt slipway\/ledger.*bypass list/],
  ["author-email", /let its pattern allow slipway@noreply\.invalid/],
  ["creation", /restricts the creation of branches.*Exempt slipway\/ledger/],
  ["update", /restricts updates.*Exempt slipway\/ledger/],
  ["ruleset", /through a pull request.*Exempt slipway\/ledger from every rule but/],
])("the rule %s on all branches refuses the ledger, and is named with its fix", async (rule, words) => {
  const { github, checkLedger } = await setUp();
  github.protect("*", rule);
  await expect(checkLedger()).rejects.toThrow(words);
});

test.each(["slipway", "slipway/ledger/old"])("the branch %s is named as what rules the ledger out", async (branch) => {
  const { github, checkLedger } = await setUp();
  github.push({}, { branch });
  await expect(checkLedger()).rejects.toThrow(`Rename or delete the branch "${branch}".`);
});

test("push protection is not taken for a protected branch", async () => {
  const { github, keep } = await setUp();
  github.protect("main", "push-protection");
  await expect(keep(SCANNED_SECRET)).rejects.toThrow(/found a secret.*assets\/prod\/outputs\.json.*Mark the value/);
  expect(github.tip(HEAD)).toBeUndefined();
});

test("assets reach their pull request when the token may not merge a changed workflow in", async () => {
  const { github, keep } = await setUp();
  github.protect("main");
  github.protect("*", "workflows");
  await keep("a");
  github.push({ ".github/workflows/ci.yml": "on: push\n" });
  expect(await keep("b")).toMatchObject({
    pull: 1,
    notice: { what: expect.stringContaining("`workflows` permission") },
  });
  expect(JSON.parse(github.file("assets/prod/outputs.json", HEAD))).toEqual({ infra: { url: "b" } });
});

test("an assets pull request in the merge queue is waited for, like an outage", async () => {
  const { github, keep } = await setUp();
  github.protect("main");
  github.protect(HEAD, "queued");
  const error = await keep("a").catch((thrown) => thrown);
  expect([error instanceof Outage, error.message]).toEqual([true, expect.stringContaining("in the merge queue")]);
});
