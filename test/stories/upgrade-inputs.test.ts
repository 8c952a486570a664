import { describe, expect, test } from "vitest";
import { compareInputs } from "../../src/inputs/compare-inputs.ts";
import { readInputs } from "../../src/inputs/read-inputs.ts";
import { digestOf } from "../../src/lib/digest.ts";
import { FIRST_INPUT_RULES } from "../../src/model/inputs.ts";
import { clusterFiles, startStory } from "./harness/story.ts";

/** The first rules missed `JOB`, and counted `PICTURE`. */
const [JOB, PICTURE] = ["jobs/x", "prod/docs/a.png"];
const FIRST = { rules: FIRST_INPUT_RULES };
const sized = (a) => clusterFiles({ a }, { more: 'locals { a = templatefile("boot.yaml", {}) }\n' });
const FILES = { "prod/boot.yaml": '${file("../jobs/x")}', [JOB]: "1", [PICTURE]: "1" };

/** Rewrites the cluster's record, and a thread's, with the digests that the first rules gave. */
function downgrade(story, number?, issueToken?) {
  return story.runFlow(story.github.schedule(), async ({ repo, ledger }) => {
    const tip = await repo.tip("main");
    const digestAt = async (commit) => (await readInputs(await repo.tree(commit), "prod", FIRST)).digest;
    const snapshot = await ledger.read();
    const record = structuredClone(snapshot.cluster("prod"));
    delete record.inputRules;
    if (record.converged) record.converged.inputs = await digestAt(record.converged.commit);
    if (record.parked) record.parked.inputs = await digestAt(tip);
    const threads = number ? [structuredClone(snapshot.thread(number))] : [];
    for (const plan of threads.flatMap(({ plans }) => Object.values(plans))) {
      const head = threads[0].revisions.at(-1).head;
      const result = threads[0].kind === "issue" ? head : (await repo.merge(tip, head)).commit;
      const { digest, adopted, files } = await compareInputs(repo, "prod", { base: tip, result }, FIRST);
      plan.inputs = await digestAt(result);
      const token =
        threads[0].kind === "issue" ? (issueToken ?? digestOf([[], plan.inputs])) : digestOf([digest, adopted]);
      plan.edits =
        threads[0].kind === "issue" ? { token, digest: token, head, files } : { token, digest, adopted, head, files };
    }
    await ledger.update("Downgrade", () => ({ write: { clusters: [record], threads }, result: undefined }));
  });
}

async function converged() {
  const story = startStory(FILES);
  await story.ship(sized("1"));
  return story;
}

describe("after an upgrade to rules that find other inputs", () => {
  test("nothing is due, even with an edit that the old rules missed, and later edits go by the new", async () => {
    const story = await converged();
    story.github.push({ [JOB]: "2" });
    await downgrade(story);
    expect((await story.run(story.github.push({ [PICTURE]: "2" }))).results).toEqual([]);
    story.cloud.failNext("apply");
    const number = await story.approved(sized("2"));
    await story.run(story.github.merge(number));
    expect((await story.say(number, "bob", "/retry")).result).toBe("applied");
    expect((await story.run(story.github.push({ [JOB]: "3" }))).result).toBe("blocked");
  });

  test("the very first push needs approval if it edits a new input", async () => {
    const story = await converged();
    await downgrade(story);
    expect((await story.run(story.github.push({ [JOB]: "2" }))).result).toBe("blocked");
  });

  test("so does a pull request whose merge started no run", async () => {
    const story = await converged();
    await downgrade(story);
    story.github.merge(await story.open({ [JOB]: "2" }));
    expect((await story.run(story.github.schedule())).result).toBe("blocked");
  });

  test("a parked cluster stays parked", async () => {
    const story = await converged();
    story.cloud.failNext("apply");
    await story.run(story.github.merge(await story.approved(sized("2"))));
    await downgrade(story);
    await story.run(story.github.push({ "README.md": "New.\n" }));
    expect(story.inputs()).toEqual({ a: "1" });
    await story.ship({ [JOB]: "2" });
    expect(story.inputs()).toEqual({ a: "2" });
  });

  test("an approval holds, also for a new input that it saw edited", async () => {
    const story = await converged();
    const number = await story.approved({ ...sized("2"), [JOB]: "2", [PICTURE]: "2" });
    await downgrade(story, number);
    await story.run(story.github.pushToPull(number, { "README.md": "New.\n" }));
    expect(story.gate(number)).toBe("success");
    expect((await story.run(story.github.merge(number))).result).toBe("applied");
  });

  test.each(["before", "after"])("it does not cover an edit that followed it, pushed %s the upgrade", async (when) => {
    const story = await converged();
    const number = await story.approved(sized("2"));
    if (when === "after") await downgrade(story, number);
    const pushed = story.github.pushToPull(number, { [JOB]: "2" });
    if (when === "before") await story.run(pushed).then(() => downgrade(story, number));
    expect((await story.run(story.github.merge(number))).result).toBe("blocked");
    expect(story.inputs()).toEqual({ a: "1" });
  });

  test("an approval of a direct push holds, though the push edited what its own ignore leaves out", async () => {
    const story = await converged();
    const pushed = story.github.push({ ...clusterFiles({ a: "2" }, { spec: { ignore: ["hook"] } }), "prod/hook": "" });
    await story.run(pushed);
    const { issue } = story.record();
    await downgrade(story, issue, digestOf([[pushed.push.after], null]));
    expect((await story.say(issue, "bob", "/approve")).result).toBe("applied");
  });

  test("the plan on the issue of a first apply can still be approved", async () => {
    const story = startStory({ ...FILES, ...sized("1") });
    await story.run(story.github.schedule());
    const { issue } = story.record();
    await downgrade(story, issue);
    expect((await story.say(issue, "bob", "/approve")).result).toBe("applied");
  });
});
