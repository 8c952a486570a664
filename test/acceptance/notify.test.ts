import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { load } from "js-yaml";
import { expect, onTestFinished, test } from "vitest";
import { recipe } from "../support/recipe.ts";
import { startStateDir, startWorld } from "../support/world.ts";

const PATH = "/services/T000/B000/XXXXsecretXXXX";

/** A webhook on loopback. `status` is its answer, and with none it hangs. */
async function startReceiver() {
  const receiver = { status: 200, posts: [], url: "" };
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    receiver.posts.push({ method, url, type: headers["content-type"], body: JSON.parse(await text(request)) });
    if (receiver.status) response.writeHead(receiver.status).end();
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  receiver.url = `http://127.0.0.1:${server.address().port}${PATH}`;
  return receiver;
}

/** The inputs of the recipe's step, with its secret filled in. */
function inputsOfRecipe(url) {
  const [step] = load(recipe("Slack").replace("${{ secrets.SLACK_WEBHOOK_URL }}", url));
  return step.with;
}

const reportOf = ({ outputs }) => JSON.parse(readFileSync(outputs.report, "utf8"));

function scriptCluster({ dir }, name, apply = `: > ${dir}/${name}`) {
  const script = { plan: `test -e ${dir}/${name} || { echo create; exit 2; }`, apply };
  return { [`${name}/cluster.slipway.yaml`]: JSON.stringify({ name, stages: [{ name: "infra", script }] }) };
}

test("a failed apply reaches the webhook once, inert and without its URL, and is in the report", async () => {
  const receiver = await startReceiver();
  const world = await startWorld({ inputs: inputsOfRecipe(receiver.url), env: { HOOK: receiver.url }, tools: [] });
  const { github, run } = world;
  const apply = 'echo "<!channel> no quota at $HOOK, inputs: $(env | grep -c ^INPUT_NOTIFY)" >&2; exit 1';
  const push = await world.merged(scriptCluster(world, "prod", apply));

  receiver.status = 500;
  const failed = await run(push);
  expect(failed.log).toContain(
    "::warning::The webhook of notify-url did not confirm 1 message: it answered with status 500.",
  );
  const report = reportOf(failed);
  expect(report).toMatchObject({
    result: "failed",
    clusters: [
      { name: "prod", thread: push.number, counts: { delete: 0 }, error: expect.stringContaining("no quota") },
    ],
  });
  const [first] = receiver.posts.splice(0);
  const url = `${github.serverUrl}/acme/infra/pull/${push.number}`;
  expect(first).toEqual({
    method: "POST",
    url: PATH,
    type: "application/json",
    body: { event: "failed", cluster: "prod", url, text: expect.stringMatching(/^`prod`: the apply failed\.\n/) },
  });
  expect(first.body.text).toContain("&lt;!channel&gt; no quota at ***, inputs: 0");
  const shown = [first.body, report, failed.stdout, failed.summary, github.botComments(push.number)];
  expect(JSON.stringify([shown, github.files("slipway/ledger")])).not.toContain(PATH);

  receiver.status = 200;
  await run(github.schedule());
  await run(github.schedule());
  expect(receiver.posts).toMatchObject([{ body: { event: "failed", cluster: "prod", url } }]);
  expect(reportOf(await world.say(push.number, "bob", "Thanks"))).toEqual({
    result: "no-changes",
    clusters: [],
    findings: [],
  });
});

test("a webhook that hangs, or is no URL, keeps no cluster from being applied", async () => {
  const receiver = await startReceiver();
  receiver.status = 0;
  const world = await startWorld({ inputs: { "notify-url": receiver.url }, tools: [] });
  const { github, run } = world;
  const push = await world.merged({ ...scriptCluster(world, "dev", "exit 1"), ...scriptCluster(world, "prod") });
  const ran = await run(push);
  expect(reportOf(ran).clusters).toMatchObject([
    { name: "dev", result: "failed" },
    { name: "prod", result: "applied", error: null },
  ]);
  expect(ran.log).toContain("did not confirm 1 message: it did not answer in time.");
  expect(receiver.posts).toHaveLength(1);

  const mended = await run(await world.merged(scriptCluster(world, "dev")), {
    inputs: { "notify-url": "hooks.slack" },
  });
  expect([mended.code, mended.outputs.result]).toEqual([0, "applied"]);
  expect(mended.log).toContain("::warning::The input notify-url is not a URL");
  expect(github.botComments(push.number).join()).not.toContain(PATH);
});

test("neither a check nor an engine gets the URL, the hash key or the token, and what prints the URL does not show it", async () => {
  const { url } = await startReceiver();
  const { dir } = await startStateDir();
  const check = `env > ${dir}/check; echo ${url.replace("secret", "se''cret")} > "$SLIPWAY_SUMMARY"`;
  const world = await startWorld({
    files: { ".github/slipway.yaml": JSON.stringify({ rules: [{ checks: [{ name: "lint", run: check }] }] }) },
    inputs: { "notify-url": url, "hash-key": "a-long-random-hash-key" },
  });
  const { github } = world;
  const more = `resource "terraform_data" "b" {\n  provisioner "local-exec" { command = "env > ${dir}/engine" }\n}\n`;
  const { number } = await world.ship(world.clusterFiles({ a: "1" }, { more }));
  for (const child of ["check", "engine"]) {
    const seen = readFileSync(`${dir}/${child}`, "utf8");
    expect(seen).toMatch(/^GITHUB_REPOSITORY=/m);
    for (const secret of [PATH, "a-long-random-hash-key", github.token]) expect(seen).not.toContain(secret);
  }
  expect(world.planComment(number)).toContain("```text\n***\n```");
  expect(github.git("log", "--patch", "slipway/ledger")).not.toContain(PATH);
});
