import fc from "fast-check";
import { expect, test } from "vitest";
import { redactDiagnostics } from "../../src/plan/redact.ts";
import { errorWriter } from "../../src/report/plan-notices.ts";
import { classify } from "../../src/retry/classify.ts";
import { withRetryPatterns } from "../../src/retry/retry-pattern.ts";
import { readClusters } from "../../src/spec/discover.ts";
import { createSecrets } from "../../src/system/secrets.ts";
import { memoryTree } from "../support/memory-tree.ts";

const plain = { on: [], never: [] };
const patternFor = (diagnostic, policy = plain) => withRetryPatterns([diagnostic], policy)[0].retryOn;

/** The policy of a spec into which the report's line was pasted. */
async function pasted(diagnostic) {
  const report = errorWriter("Failed", withRetryPatterns([diagnostic], plain))(60_000);
  const spec = `name: prod\n${/retry: \{.*/.exec(report)[0]}\nstages: [{ name: infra, terraform: {} }]\n`;
  const { clusters, findings } = await readClusters(memoryTree({ "main.tf": "", "prod.slipway.yaml": spec }));
  expect(findings).toEqual([]);
  return clusters[0].stages[0].retry;
}

const SCRIPT = "The apply command exited with code 1";

test.each([
  [{ summary: "creating Pool (p-ID): StatusCode: 400, RequestID: ID, Odd: the pool sulks" }, "the pool sulks"],
  [{ summary: 'Code="Odd" Message="it\'s [really] odd (or not?)." at C:\\ID {cluster} $HOME' }, "really"],
  [{ summary: "Error bootstrapping node", detail: "node 10.0.0.ID sulks\nSee the docs." }, "node.*sulks"],
  [{ summary: SCRIPT, detail: "starting\n\u001b[31mError:\u001b[0m job ID\tsulks\ncleaning up" }, "Error: job.*sulks"],
  [{ summary: "local-exec provisioner error", detail: "Error running command 'x': Output: a\nID sulks" }, "sulks"],
  [{ summary: SCRIPT, detail: "Error: ID" }, SCRIPT],
  [{ summary: "Der Knoten ID ist überfordert" }, "ist überfordert"],
])("the line for %j retries it, also with another ID, and nothing else", async (template, part) => {
  const withId = (id) => JSON.parse(JSON.stringify(template).replace(/\bID\b/g, id));
  const policy = await pasted(withId("4f2a9"));
  expect(policy.on).toEqual([expect.stringContaining(part)]);
  expect([withId("4f2a9"), withId("77c1e")].map((one) => classify(one, policy))).toEqual(["transient", "transient"]);
  expect(classify({ summary: "Error: something else" }, policy)).toBe("permanent");
});

test("whatever the text, a pattern matches it", () => {
  const piece = fc.constantFrom(
    ..."odd sulks 404 1234 é *** \\ ( ) [ ] . ? + | ^ $ { \" ' │".split(" "),
    " ",
    " ",
    "\n",
    "\r",
  );
  const text = fc.array(piece, { size: "medium" }).map((pieces) => pieces.join(""));
  fc.assert(
    fc.property(text, text, (summary, detail) => {
      const pattern = patternFor({ summary, detail });
      if (pattern) expect(classify({ summary, detail }, { on: [pattern], never: [] })).toBe("transient");
    }),
    { numRuns: 500 },
  );
});

test.each([
  ["a known error", { summary: "AccessDenied" }, plain],
  ["one that its source classed", { summary: "it sulks", class: "permanent" }, plain],
  ["one with a fix", { summary: "it sulks", fix: "Install it." }, plain],
  ["one that is retried already", { summary: "it sulks" }, { on: ["sulks"], never: [] }],
  ["one that must never be", { summary: "it sulks" }, { on: [], never: ["sulks"] }],
])("there is no pattern for %s", (_, diagnostic, policy) => expect(patternFor(diagnostic, policy)).toBeUndefined());

test("a secret that is learnt after the error leaves the pattern, which still matches", () => {
  const error = { summary: "the phrase correct.horse (battery) made it sulk" };
  const secrets = createSecrets({});
  const early = withRetryPatterns([error], plain);
  secrets.add("correct.horse (battery)");
  const [{ retryOn }] = redactDiagnostics(early, secrets);
  expect(retryOn).toBe("the phrase.*made it sulk");
  expect(classify(error, { on: [retryOn], never: [] })).toBe("transient");
});
